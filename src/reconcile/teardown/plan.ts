import { join } from 'node:path'
import { composeCommand } from '../../compose/project.js'
import { removalsSparing } from '../../site/artifacts/removal.js'
import { isHookRunner } from '../../site/health/health.js'
import type { Step } from '../steps/step.js'
import type { Removals } from './choose.js'
import type { Inventory } from './inventory.js'

/** Containers, then data, then files: data that survives must leave the secrets that open it in place. */
export function planTeardown(inventory: Inventory, choice: Removals, files: string[]): Step[] {
  const { dir } = inventory.identity.project
  const removeFile =
    (of: 'data-folder' | 'artifact') =>
    (path: string): Step => ({ kind: 'remove-file', causes: [{ kind: 'removal', of }], dir, path })
  return [
    downStep(inventory),
    ...choice.volumes.map(
      ({ name, of }): Step => ({ kind: 'remove-volume', causes: [{ kind: 'removal', of }], volume: name }),
    ),
    ...choice.folders
      .flatMap((folder) => inventory.folderContents[folder] ?? [])
      .flatMap((path) => removalsSparing(dir, path, choice.spared))
      .map(removeFile('data-folder')),
    ...files.map(removeFile('artifact')),
  ]
}

/** What a teardown's steps remove, by name or id. */
export function removedBy(steps: Step[]): string[] {
  return steps.flatMap((step) => {
    switch (step.kind) {
      case 'down':
        return [...step.containers, ...(step.networks ?? [])].map(({ id }) => id)
      case 'remove-volume':
        return step.volume
      case 'remove-file':
        return step.path
      case 'remove-image':
        return step.image
      case 'remove-snapshot':
        return join(step.library, step.name)
      case 'forget':
        return [...step.contexts, step.record?.dir ?? []].flat()
      default:
        return []
    }
  })
}

/** Never `down -v`, which takes whatever the files name at that moment. */
function downStep({ name, identity: { project }, model, outline, live, folderGone }: Inventory): Step {
  // Given a name and no file, Compose finds the project by its labels.
  const scope = ['--project-name', name, ...(model ? ['--profile', '*'] : [])]
  const env = { ...project.env, COMPOSE_IGNORE_ORPHANS: 'false' }
  return {
    kind: 'down',
    causes: [{ kind: 'teardown', project: name }],
    commands: {
      project: { ...project, env },
      // Without its folder, Compose has nowhere to run, and the step goes by ids alone.
      list: folderGone ? [] : [composeCommand(project, [...scope, 'down', '--remove-orphans'])],
      input: 'none',
    },
    containers: live.containers.filter((each) => each.role !== 'other' || isHookRunner(each, outline)),
  }
}
