import { composeCommand } from '../../compose/project.js'
import type { Command } from '../../lib/text.js'
import type { Cause } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { BuildStep, ReconcileOptions } from '../steps/step.js'
import { buildCause, buildNeeds } from './build-needs.js'
import { definitionCommands } from './commands.js'

export function buildStep(observation: Observation, options: ReconcileOptions): BuildStep {
  const { identity, wanted, live, stored } = observation
  const declared = wanted.definition.docker_compose_build
  const step = (causes: Cause[], services: string[], list: Command[]): BuildStep => ({
    kind: 'build',
    causes,
    commands: definitionCommands(observation, declared ?? list),
    services,
    observation,
    options,
  })
  if (mayBuildUnseen(observation)) return step([{ kind: 'may-build' }], [], [])
  const needs = buildNeeds(live.builds, stored.record.images)
  const buildable = live.builds.filter(({ policy }) => policy !== 'Never')
  const services = (options.force ? buildable : needs).map(({ service }) => service)
  const forced = options.force && (buildable.length > 0 || (Boolean(declared?.length) && live.builds.length === 0))
  const causes: Cause[] = [...needs.map(buildCause), ...(forced ? [{ kind: 'forced' } as const] : [])]
  return step(causes, services, [composeCommand(identity.project, ['build'], services)])
}

/** Without a model, only the definition can say that nothing is built here. */
export function mayBuildUnseen({ wanted: { model, definition } }: Observation): boolean {
  return !model && (definition.images?.some(({ build_policy }) => build_policy !== 'Never') ?? true)
}

export function imageCauses(observation: Observation): Cause[] {
  if (mayBuildUnseen(observation)) return [{ kind: 'model-pending' }]
  return buildNeeds(observation.live.builds, observation.stored.record.images)
    .filter(({ stale }) => stale)
    .map(buildCause)
}
