import { composeCommand } from '../../compose/project.js'
import type { Command } from '../../lib/text.js'
import type { BuiltImage } from '../../site/images/builds.js'
import { unpullableImages } from '../../site/images/unpullable.js'
import type { Cause } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { BuildStep, ReconcileOptions, Step } from '../steps/step.js'
import { type BuildNeed, buildCause, buildNeeds, isBuildable } from './build-needs.js'
import { definitionCommands } from './commands.js'

/** `willStart` is false when nothing but a build could lead to an `up`. */
export function buildStep(observation: Observation, options: ReconcileOptions, willStart = true): BuildStep {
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
  const needs = buildNeeds(live.builds, stored.record.images, willStart)
  const buildable = live.builds.filter(isBuildable)
  const asked = options.force || options.build
  const services = (asked ? buildable : needs).map(({ service }) => service)
  const forced = asked && (buildable.length > 0 || (Boolean(declared?.length) && live.builds.length === 0))
  const causes: Cause[] = [
    ...needs.map((need) => buildCause(stored.record.formerDirs?.length ? afterMove(need) : need)),
    ...(forced ? [{ kind: options.force ? 'forced' : 'build-asked' } as const] : []),
  ]
  const commands = inRounds(live.builds, services).map((round) => composeCommand(identity.project, ['build'], round))
  return step(causes, services, commands)
}

/** A build section holds the checkout's path, so after a move that is what has changed. */
function afterMove(need: BuildNeed): BuildNeed {
  return need.reason.kind === 'recipe' ? { ...need, reason: { kind: 'moved' } } : need
}

export function servicesBuiltBy(steps: Step[]): string[] {
  return steps.flatMap((step) => (step.kind === 'build' ? step.services : []))
}

/** Without a model, only the definition can say that nothing is built here. */
function mayBuildUnseen({ wanted: { model, definition } }: Observation): boolean {
  return !model && (definition.images?.some(({ build_policy }) => build_policy !== 'Never') ?? true)
}

export function imageCauses(observation: Observation): Cause[] {
  if (mayBuildUnseen(observation)) return [{ kind: 'model-pending' }]
  const needs = buildNeeds(observation.live.builds, observation.stored.record.images)
  return [...needs.filter(({ stale }) => stale).map(buildCause), ...unpullableCauses(observation)]
}

function unpullableCauses({ identity, wanted: { model }, live }: Observation): Cause[] {
  const lacking = model ? unpullableImages(model, identity.project.settings, live) : []
  return lacking.map(({ service, image }) => ({ kind: 'build', service, reason: { kind: 'never-pulled', image } }))
}

/** Compose orders builds by their `service:` contexts, but not by a FROM that names another service's image. */
function inRounds(builds: BuiltImage[], services: string[]): string[][] {
  const pending = builds.filter(({ service }) => services.includes(service))
  const waiting = pending.filter(({ namedBases }) => namedBases?.some((base) => services.includes(base)))
  const later = new Set(waiting.map(({ service }) => service))
  // Iterating a Set reaches what is added to it.
  for (const base of later) for (const { service, bases } of pending) if (bases.includes(base)) later.add(service)
  if (later.size === 0 || later.size === services.length) return [services]
  return [services.filter((service) => !later.has(service)), ...inRounds(builds, [...later])]
}
