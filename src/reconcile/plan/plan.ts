import { isDeepStrictEqual } from 'node:util'
import { replicasByService } from '../../docker/containers.js'
import type { Command } from '../../lib/text.js'
import { isHookRunner } from '../../site/health/health.js'
import { isDisplaced } from '../../site/images/builds.js'
import type { Cause, ReceiptSubject } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import { possibleStrays } from '../observe/start-survey.js'
import { automaticStep, runsOtherServices } from '../snapshots/automatic.js'
import { snapshotReasons } from '../snapshots/reasons.js'
import type { InitStep, ReconcileOptions, Step, UpStep } from '../steps/step.js'
import { buildStep, servicesBuiltBy } from './build-step.js'
import { commandFor, definitionCommands, plainUp } from './commands.js'
import { healthCauses, initCauses, unreadyServices, updateCauses } from './conditions.js'
import { firstStartSteps } from './first-start.js'
import { nameSteps, orphanSteps, reattachSteps, settleSteps } from './preparation.js'
import { changesSince, reasonsToAlwaysRunUp } from './receipt.js'
import { type Remedy, remediesFor, remedyCauses, servicesToGet } from './remedies.js'
import { renewSteps } from './renewal.js'
import { restartSteps } from './restart-step.js'

export interface Plan {
  cache: 'hit' | 'miss' | 'bypassed'
  steps: Step[]
}

/**
 * The one answer to "what is pending?". `done` are the steps that this run has finished: what has
 * succeeded is not planned again. A plan that is empty without the observation's survey is empty with it too.
 */
export function makePlan(observation: Observation, options: ReconcileOptions, done: Step[] = []): Plan {
  const isDue = (step: Step): boolean => step.causes.length > 0 && !done.some((earlier) => isDoneBy(step, earlier))
  const { survey } = observation
  const naming = survey
    ? nameSteps(survey).filter((step) => !done.some((each) => isDeepStrictEqual(each.causes, step.causes)))
    : []
  const data = dataSteps(observation, options)
  const init = [initStep(observation, options, done)].filter(
    (step) => !observation.stored.record.initFinished || isDue(step),
  )
  const willStart = (): boolean =>
    upStep(observation, options, [...done, ...naming, ...data, ...init, ...renewSteps(observation, [])]).causes.length >
    0
  const build = options.setupOnly
    ? []
    : [buildStep(observation, options, observation.live.builds.some(isDisplaced) && willStart())].filter(isDue)
  const building = servicesBuiltBy(build)
  // Init commands may start a database. Otherwise, a build that fails leaves the running containers alone.
  const runsCommands = init.some(({ commands }) => commands.list.length > 0)
  const reasons = survey ? snapshotReasons(observation, survey, building) : []
  const restart = runsCommands || runsOtherServices(observation, observation.wanted.model)
  const snapshot = automaticStep(observation.savable, reasons, restart).filter(isDue)
  const first = runsCommands
    ? [...naming, ...snapshot, ...data, ...init, ...build]
    : [...naming, ...init, ...build, ...(options.setupOnly ? [] : [...snapshot, ...data])]
  const renew = options.setupOnly ? [] : renewSteps(observation, building)
  const last = options.setupOnly ? [] : [upStep(observation, options, [...done, ...first, ...renew])].filter(isDue)
  const firstStart = options.setupOnly ? [] : firstStartSteps(observation).filter(isDue)
  const hasStarted = done.some(({ kind }) => kind === 'up' || kind === 'first-start')
  const steps = [
    ...settleSteps(observation, options, done),
    ...(hasStarted ? restartSteps(observation, options, done) : [...first, ...renew, ...last]),
    ...firstStart,
  ]
  const bypassed = options.force || options.build || alwaysBuilds(observation)
  return { cache: bypassed ? 'bypassed' : steps.length + done.length === 0 ? 'hit' : 'miss', steps }
}

export function dataSteps(observation: Observation, { removeOrphans = false }: ReconcileOptions): Step[] {
  const { survey, wanted } = observation
  if (!survey) return []
  // A selection removes and stops nothing else.
  const orphans = wanted.services && !removeOrphans ? [] : orphanSteps(observation, survey, removeOrphans)
  return [...orphans, ...reattachSteps(observation, survey, wanted.model)]
}

function alwaysBuilds({ wanted }: Observation): boolean {
  return wanted.definition.images?.some(({ build_policy }) => build_policy === 'Always') ?? false
}

function initStep(observation: Observation, options: ReconcileOptions, done: Step[]): InitStep {
  const { wanted, live } = observation
  const causes = initCauses(observation)
  const commands = definitionCommands(
    observation,
    causes.length > 0 ? (wanted.definition.docker_compose_init ?? []) : [],
  )
  // This run's own init may have made way for another step, which is no failure.
  const last = done.some(({ kind }) => kind === 'init') ? done.at(-1) : undefined
  const told = causes.map(
    (cause): Cause => (last && cause.kind === 'init-unfinished' ? { kind: 'follows', step: last.kind } : cause),
  )
  const artifacts = live.artifacts.filter(({ fault, update }) => fault || update)
  return { kind: 'init', causes: [...told, ...updateCauses(observation)], commands, artifacts, observation, options }
}

/** An init that only updated files may bring to light a reason for a whole one, such as a new volume. */
function isDoneBy(step: Step, earlier: Step): boolean {
  const isUpdate = ({ causes }: Step): boolean => causes.every(({ kind }) => kind === 'artifact-update')
  return earlier.kind === step.kind && (isUpdate(step) || !isUpdate(earlier))
}

function upStep(observation: Observation, options: ReconcileOptions, earlier: Step[]): UpStep {
  const { wanted, live, stored } = observation
  const remedies = remediesFor(observation)
  const unready = unreadyServices(observation)
  const changes = changesSince(observation)
  const present = [
    ...healthCauses(unready),
    ...remedyCauses(remedies),
    ...driftCauses(observation),
    ...reasonsToAlwaysRunUp(observation),
  ]
  // A container's state is told once, and a first run needs no cause beyond the site not being up.
  const told = new Set(unready.map(({ container }) => container?.name))
  const isDown = unready.some(({ reason }) => reason.kind === 'no-container')
  const isTold = (cause: Cause): boolean =>
    (isChangeOf(cause, 'container') && told.has(cause.name)) ||
    (isDown && cause.kind === 'changed' && cause.change === 'gone' && ['container', 'network'].includes(cause.subject))
  const causes = [...present, ...(stored.entry || present.length === 0 ? changes.filter((each) => !isTold(each)) : [])]
  if (options.force) causes.push({ kind: 'forced' })
  if (causes.length === 0) causes.push(...lastResort(observation, options, earlier))

  // Compose would build a missing image by itself.
  const noBuild = options.noBuild || live.builds.some(({ policy, id }) => policy === 'Never' && id === undefined)
  // A definition's own commands would start the whole site.
  const declared = wanted.services ? undefined : wanted.definition.docker_compose_up
  const commands = declared ? definitionCommands(observation, declared) : plainUp(observation, noBuild, wanted.services)
  const rebuilt = servicesBuiltBy(earlier)
  const edited = changes.flatMap((cause) => (isChangeOf(cause, 'service') ? [cause.name] : []))
  const hooks = hooksOf(observation, [
    ...rebuilt,
    ...servicesToGet('recreate', remedies),
    ...servicesToGet('restart', remedies),
    ...edited,
  ])
  return {
    kind: 'up',
    causes,
    commands: { ...commands, list: [...remedyCommands(observation, remedies), ...commands.list] },
    hooks,
    observation,
    options,
  }
}

/** What is stopped here, `up` starts again in the order of the dependencies. */
function remedyCommands({ identity: { project } }: Observation, remedies: Remedy[]): Command[] {
  return [
    ...commandFor(project, ['unpause'], servicesToGet('unpause', remedies)),
    ...commandFor(project, ['stop'], servicesToGet('restart', remedies)),
    ...commandFor(project, ['up', '--no-start', '--force-recreate'], servicesToGet('recreate', remedies)),
  ]
}

/** With a cache entry, its receipt tells the same. */
function driftCauses({ drift = new Map(), stored }: Observation): Cause[] {
  const changed = stored.entry ? [] : [...drift].filter(([, differs]) => differs)
  return changed.map(([name]) => ({ kind: 'changed', subject: 'service', name, change: 'changed' }))
}

/** The causes that are told only when there is no other. */
function lastResort(observation: Observation, { removeOrphans }: ReconcileOptions, earlier: Step[]): Cause[] {
  const { identity, live, stored, survey } = observation
  const previous = earlier.at(-1)
  if (previous) return [{ kind: 'follows', step: previous.kind }]
  if (alwaysBuilds(observation)) return [{ kind: 'always-builds' }]
  if (stored.former || stored.record.project?.name !== identity.name) return [{ kind: 'unclaimed' }]
  if (live.artifacts.some(({ exampleKeys }) => exampleKeys?.undecided)) return [{ kind: 'keys-unrecorded' }]
  const strays =
    removeOrphans && identity.loaded?.model && !survey ? possibleStrays(identity.loaded.model, live.containers) : []
  return strays.length > 0 ? [{ kind: 'orphans', services: strays.map(({ service }) => service) }] : []
}

function isChangeOf(cause: Cause, subject: ReceiptSubject): cause is Extract<Cause, { kind: 'changed' }> {
  return cause.kind === 'changed' && cause.subject === subject && cause.change === 'changed'
}

/** Compose runs a service's pre_start hooks when it starts the service, after clearing away earlier runners. */
function hooksOf({ wanted: { model }, live: { containers } }: Observation, replaced: string[]): UpStep['hooks'] {
  const replicas = replicasByService(containers)
  return Object.entries(model?.services ?? {}).flatMap(([service, { pre_start = [] }]) => {
    const running = replicas.get(service)?.some(({ state }) => state === 'running' || state === 'paused')
    if (pre_start.length === 0 || (running && !replaced.includes(service))) return []
    const runners = containers.filter((container) => container.service === service && isHookRunner(container, model))
    // Only the program: its arguments may hold interpolated secrets.
    return [
      {
        service,
        programs: pre_start.map(({ command }) => command?.[0] ?? ''),
        staleRunners: runners.map(({ name }) => name),
      },
    ]
  })
}
