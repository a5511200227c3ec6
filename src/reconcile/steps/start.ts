import { type Model, refreshesImage } from '../../compose/model.js'
import { findImages } from '../../docker/images.js'
import { hasErrorCode, SitectlError } from '../../lib/errors.js'
import { diagnose } from '../../site/health/diagnose.js'
import {
  DEFAULT_WAIT_SECONDS,
  HealthWatcher,
  type StartCommands,
  type WaitResult,
  type Watch,
} from '../../site/health/watcher.js'
import { modelOf } from '../../site/identity/identify.js'
import type { Observation } from '../observe/observe.js'
import { unreadyServices } from '../plan/conditions.js'
import { type Run, withSignal } from '../run.js'
import { StartFailure } from '../start-failure.js'
import { runCommands } from './run-commands.js'
import type { UpStep } from './step.js'

interface Start {
  run: Run
  step: UpStep
  model: Model
  watcher: HealthWatcher
  waitSeconds: number
}

/**
 * Runs the up commands and waits for health. Any failure is explained by the service at its root.
 * Resolves to an observation in which every service is ready.
 */
export async function startServices(
  run: Run,
  step: UpStep,
  observeAgain: () => Promise<Observation>,
): Promise<Observation> {
  const { site, engine, reporter } = run
  const model = modelOf(step.observation.identity)
  const waitSeconds = step.options.waitSeconds ?? DEFAULT_WAIT_SECONDS
  const { oneShots } = step.observation.wanted
  const onWait: Watch['onWait'] = (awaited, childActive) => reporter.waiting(awaited, childActive)
  const watcher = new HealthWatcher({ engine, model, oneShots, waitSeconds, signal: site.checkout.signal, onWait })
  const start = { run, step, model, watcher, waitSeconds }
  await runUpCommands(start).catch(async (error: unknown) => {
    if (!(await shouldRetryAfterUnhealthyDependency(start, error))) throw error
    await runUpCommands(start)
  })
  for (;;) {
    const result = await watcher.wait()
    if (result.outcome !== 'ready') throw await explainWait(start, result)
    const observation = await observeAgain()
    // A service can fail just after the wait has passed it.
    if (unreadyServices(observation).length === 0) return observation
  }
}

async function runUpCommands(start: Start): Promise<void> {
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

function startCommands({ run, step, model }: Start, ended: AbortSignal): StartCommands {
  const { wanted, live } = step.observation
  const older = new Set(live.containers.map(({ id }) => id))
  let unpulled = wanted.images.filter((name) => !live.images.has(name))
  return {
    ended,
    // Older containers are in Compose's hands, and a definition's own commands may stop what they please.
    mayBlame: ({ id }) => !older.has(id) && !wanted.definition.docker_compose_up,
    async isPulling() {
      const pulled = await findImages(run.engine, unpulled)
      unpulled = unpulled.filter((name) => !pulled.has(name))
      return unpulled.length > 0 || Object.values(model.services).some(refreshesImage)
    },
  }
}

/** Compose gives up at once on a dependency that was unhealthy for want of a service which it has just started. */
async function shouldRetryAfterUnhealthyDependency({ step, watcher }: Start, error: unknown): Promise<boolean> {
  const unhealthy = new Set(
    step.observation.live.containers.filter(({ health }) => health === 'unhealthy').map(({ id }) => id),
  )
  if (unhealthy.size === 0 || !(error instanceof StartFailure) || error.circumstances.timedOutAfter) return false
  const { view } = await watcher.wait()
  return view.containers.some(({ id, health }) => unhealthy.has(id) && health === 'healthy')
}

async function explainWait(
  { run, model, watcher, waitSeconds }: Start,
  { outcome, view }: WaitResult,
): Promise<StartFailure> {
  if (outcome === 'failed') return new StartFailure(await diagnose({ ...run, model }, view))
  return new StartFailure(await diagnose({ ...run, model }, view, watcher.since), { timedOutAfter: waitSeconds })
}

async function explainCommand({ run, model, watcher }: Start, error: unknown): Promise<unknown> {
  if (!(error instanceof SitectlError && hasErrorCode(error, 'CommandFailed'))) return error
  const diagnosis = await diagnose({ ...run, model }, await watcher.look(), watcher.since)
  const [root] = diagnosis.roots
  // Then no service is to blame: the command failed by itself, as in a pull, and has said why.
  if (!root || root.status === 'absent' || (root.status === 'starting' && root.container?.young)) return error
  return new StartFailure(diagnosis, { commandError: error })
}
