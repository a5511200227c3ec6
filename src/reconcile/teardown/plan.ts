import { composeCommand } from '../../docker/cli.js'
import { isHookRunner } from '../../site/health/health.js'
import { numberSteps, type Step, type StepDraft } from '../steps/step.js'
import { type Choice, downMayTakeVolumes, type TeardownMode } from './choose.js'
import type { Inventory } from './inventory.js'

/** Containers, then volumes, then files: a volume that survives must leave the secrets that open it in place. */
export function planTeardown(inventory: Inventory, mode: TeardownMode, choice: Choice, files: string[]): Step[] {
  return numberSteps([
    downStep(inventory, mode === 'clean' && downMayTakeVolumes(inventory, choice)),
    ...choice.volumes.map(
      ({ name, cause }): StepDraft => ({ kind: 'remove-volume', causes: [cause], targets: [name] }),
    ),
    ...files.map((path): StepDraft => ({ kind: 'remove-file', causes: ['a declared artifact'], targets: [path] })),
  ])
}

function downStep({ project, model, rawModel, docker }: Inventory, withVolumes: boolean): StepDraft {
  const own = docker.containers.filter((each) => each.role !== 'other' || isHookRunner(each, model ?? rawModel))
  // Given only a name, Compose finds the project by its labels and reads no file.
  const scope = model ? ['--profile', '*'] : ['--project-name', project]
  return {
    kind: 'down',
    causes: [`the containers and networks of ${project}, in all profiles`],
    commands: [composeCommand([...scope, 'down', '--remove-orphans', ...(withVolumes ? ['-v'] : [])])],
    targets: own.map(({ name }) => name),
  }
}
