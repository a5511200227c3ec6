import { type Model, refreshesImage } from '../../compose/model.js'
import { findImages } from '../../docker/images.js'
import { hasErrorCode, SitectlError } from '../../lib/errors.js'
import { abridge, commandText } from '../../lib/text.js'
import { type CrashCounts, timeToProve } from '../../site/health/crashes.js'
import { diagnose } from '../../site/health/diagnose.js'
import { SIGNAL_CODES } from '../../site/health/health.js'
import { DEFAULT_WAIT_SECONDS, HealthWatcher, type StartCommands, type WaitResult } from '../../site/health/watcher.js'
import { modelOf } from '../../site/identity/identify.js'
import type { Observation } from '../observe/observe.js'
import { unreadyServices } from '../plan/conditions.js'
import { type Run, withSignal } from '../run.js'
import { StartFailure } from '../start-failure.js'
import { runCommands } from './run-commands.js'
import type { UpStep } from './step.js'

/** A crash that comes later than this after the start is left for the next look to find. */
const LONGEST_WATCH_MS = 30_000

/** One start of the services. Any failure is explained by the service at its root. */
export interface ServiceStart {
  run: Run
  step: UpStep
  model: Model
  watcher: HealthWatcher
  waitSeconds: number
}

export function beginStart(run: Run, step: UpStep, crashes: CrashCounts | undefined): ServiceStart {
  const { site, engine, reporter } = run
  const { identity, wanted, stored } = step.observation
  const model = wanted.model ?? modelOf(identity)
  const waitSeconds = step.options.waitSeconds ?? DEFAULT_WAIT_SECONDS
  // One that kept crashing starts afresh, and has to last longer than it did.
  const proofs = unreadyServices(step.observation).flatMap(({ service, reason, container }): [string, number][] => {
    if (container && (reason.kind === 'crashing' || reason.kind === 'restarting'))
      return [[service, Math.min(timeToProve(container, stored.record.lastStart?.crashes), LONGEST_WATCH_MS)]]
    // A job that may exit is not waited for, unless it has failed before.
    const hasFailed = reason.kind === 'exited' && !SIGNAL_CODES.includes(reason.code)
    return hasFailed && wanted.definition.may_exit?.includes(service) ? [[service, LONGEST_WATCH_MS]] : []
  })
  const told = new Set<string>()
  const watcher = new HealthWatcher({
    engine,
    model,
    oneShots: wanted.oneShots,
    mayExit: wanted.definition.may_exit,
    crashes,
    starting: new Map(proofs),
    waitSeconds,
    signal: site.checkout.signal,
    onWait(awaited, childActive) {
      for (const { reason, services } of awaited) {
        // The start may yet install it, so this is no failure.
        if (reason.kind !== 'no-probe-program' || told.has(reason.program)) continue
        told.add(reason.program)
        reporter.warn(`The healthcheck of ${abridge(services)} runs ${reason.program}, which is not in the image.`)
      }
      reporter.waiting(awaited, childActive)
    },
  })
  return { run, step, model, watcher, waitSeconds }
}

export async function runUpCommands(start: ServiceStart): Promise<void> {
  await runWatched(start).catch(async (error: unknown) => {
    if (!(await shouldRetryAfterUnhealthyDependency(start, error))) throw error
    await runWatched(start)
  })
}

/** Resolves to an observation in which every service is ready. */
export async function waitUntilReady(
  start: ServiceStart,
  observeAgain: () => Promise<Observation>,
): Promise<Observation> {
  for (;;) {
    const result = await start.watcher.wait()
    if (result.outcome !== 'ready') throw await explainWait(start, result)
    const observation = await observeAgain()
    // A service can fail just after the wait has passed it.
    if (unreadyServices(observation).length === 0) return observation
    start.watcher.inspectFromNowOn(observation.live.containers.filter(({ detail }) => detail?.restartCount))
  }
}

async function runWatched(start: ServiceStart): Promise<void> {
  const { run, step, watcher } = start
  const { signal: interrupted } = run.site.checkout
  const [stop, ended] = [new AbortController(), new AbortController()]
  const signal = AbortSignal.any([stop.signal, ...(interrupted ? [interrupted] : [])])
  const [ran, watched] = await Promise.allSettled([
    runCommands(withSignal(run, signal), step.commands).finally(() => ended.abort()),
    watcher.wait(startCommands(start, ended.signal)).finally(() => stop.abort()),
  ])
  interrupted?.throwIfAborted()
  if (watched.status === 'rejected') throw watched.reason
  if (watched.value) throw await explainWait(start, watched.value)
  if (ran.status === 'rejected') throw await explainCommand(start, ran.reason)
}

function startCommands({ run, step, model }: ServiceStart, ended: AbortSignal): StartCommands {
  const { wanted, live } = step.observation
  const older = new Set(live.containers.map(({ id }) => id))
  let unpulled = wanted.images.filter((name) => !live.images.has(name))
  const commandsPull = /\s(--pull[= ]always|--build|pull|build)(\s|$)/m.test(
    (wanted.definition.docker_compose_up ?? []).map(commandText).join('\n'),
  )
  return {
    ended,
    // Older containers are in Compose's hands, and a definition's own commands may stop what they please.
    mayBlame: ({ id }) => !older.has(id) && !wanted.definition.docker_compose_up,
    async isPulling() {
      const pulled = await findImages(run.engine, unpulled)
      unpulled = unpulled.filter((name) => !pulled.has(name))
      return unpulled.length > 0 || commandsPull || Object.values(model.services).some(refreshesImage)
    },
  }
}

/** Compose gives up at once on a dependency that was unhealthy for want of a service which it has just started. */
async function shouldRetryAfterUnhealthyDependency({ step, watcher }: ServiceStart, error: unknown): Promise<boolean> {
  const unhealthy = new Set(
    step.observation.live.containers.filter(({ health }) => health === 'unhealthy').map(({ id }) => id),
  )
  if (unhealthy.size === 0 || !(error instanceof StartFailure) || error.circumstances.timedOutAfter) return false
  const { view } = await watcher.wait()
  return view.containers.some(({ id, health }) => unhealthy.has(id) && health === 'healthy')
}

async function explainWait(
  { run, model, watcher, waitSeconds }: ServiceStart,
  { outcome, view }: WaitResult,
): Promise<StartFailure> {
  if (outcome === 'failed') return new StartFailure(await diagnose({ ...run, model }, view))
  return new StartFailure(await diagnose({ ...run, model }, view, watcher.since), { timedOutAfter: waitSeconds })
}

async function explainCommand({ run, model, watcher }: ServiceStart, error: unknown): Promise<unknown> {
  if (!(error instanceof SitectlError && hasErrorCode(error, 'CommandFailed'))) return error
  const diagnosis = await diagnose({ ...run, model }, await watcher.look(), watcher.since)
  const [root] = diagnosis.roots
  // Then no service is to blame: the command failed by itself, as in a pull, and has said why.
  if (!root || root.status === 'absent' || (root.status === 'starting' && root.container?.young)) return error
  return new StartFailure(diagnosis, { commandError: error })
}
