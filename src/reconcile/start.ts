import { imagesUsed, type Model, refreshesImage } from '../docker/model.js'
import { findImages } from '../docker/resources.js'
import { hasErrorCode, SitectlError } from '../errors.js'
import { isHopeless } from './certainty.js'
import { diagnose } from './diagnose.js'
import { assessHealth } from './health.js'
import type { Observation } from './observe.js'
import type { Run } from './run.js'
import { runCommands } from './run-commands.js'
import type { Step } from './steps.js'
import { describeWait, isStruggling, pause, pollContainers, type WaitResult, waitForHealth } from './wait.js'

const WATCH_MS = 250
/** Time for Compose to finish by itself once a service has failed, so that the others are not left half started. */
const GRACE_MS = 1500

export interface Start {
  step: Step
  observation: Observation
  model: Model
  waitSeconds: number
}

interface Watched {
  /** Set when the commands had to be stopped. */
  result?: Exclude<WaitResult, 'ready'>
  deadline?: number
}

/** Runs the up commands and waits for health. Any failure is explained by the service at its root. */
export async function startServices(run: Run, start: Start): Promise<void> {
  const { checkout } = run.site
  const since = Date.now()
  const stop = new AbortController()
  const ended = new AbortController()
  const signal = AbortSignal.any([stop.signal, ...(checkout.signal ? [checkout.signal] : [])])
  const [ran, watched] = await Promise.allSettled([
    runCommands({ ...checkout, signal }, start.step.commands, run.reporter).finally(() => ended.abort()),
    watchCommands(run, start, since, ended.signal).finally(() => stop.abort()),
  ])
  checkout.signal?.throwIfAborted()
  if (watched.status === 'rejected') throw watched.reason
  const { result: stoppedFor, deadline = Date.now() + start.waitSeconds * 1000 } = watched.value
  if (ran.status === 'rejected' && !stoppedFor) throw await explainFailedCommand(run, start, since, ran.reason)
  const result = stoppedFor ?? (await waitForHealth(run, start.model, since, deadline))
  if (result !== 'ready') throw await explainFailedWait(run, start, since, result)
}

/** Compose does its own waiting inside the commands, without a limit. This bounds it, and says what it is for. */
async function watchCommands(run: Run, start: Start, since: number, ended: AbortSignal): Promise<Watched> {
  const { model, observation } = start
  const older = new Set(observation.docker.containers.map(({ id }) => id))
  let unpulled = imagesUsed(model, run.site.checkout.env).filter((name) => !observation.docker.images.has(name))
  let deadline: number | undefined
  let hopelessAt: number | undefined
  for (let at = Date.now(); ; ) {
    await pause(at, WATCH_MS, ended).catch(() => {})
    if (ended.aborted) return { deadline }
    at = Date.now()
    const containers = await pollContainers(run.engine, model, isStruggling)
    const services = assessHealth({ model, oneShots: observation.oneShots, containers, at })
    const starting = services.filter(({ status }) => status === 'starting')

    // The clock starts once the containers exist, so that a slow pull does not use it up.
    if (deadline === undefined && services.every(({ container }) => container)) {
      const pulled = await findImages(run.engine, unpulled)
      unpulled = unpulled.filter((name) => !pulled.has(name))
      const mayBePulling = unpulled.length > 0 || Object.values(model.services).some(refreshesImage)
      if (!mayBePulling) deadline = at + start.waitSeconds * 1000
    }
    if (starting.length > 0) deadline ??= at + start.waitSeconds * 1000

    // Older containers are in Compose's hands, and a definition's own commands may stop what they please.
    const fresh = services.filter(
      ({ status, container }) => status === 'failed' && container && !older.has(container.id),
    )
    const circumstances = { since, quietSince: starting.length === 0 ? at : undefined }
    const hopeless = !observation.definition.docker_compose_up && fresh.some((each) => isHopeless(each, circumstances))
    hopelessAt = hopeless ? (hopelessAt ?? at) : hopelessAt

    if (ended.aborted) return { deadline }
    if (hopeless && hopelessAt !== undefined && at - hopelessAt >= GRACE_MS) return { result: 'failed' }
    if (deadline !== undefined && at >= deadline) return { result: 'timeout' }
    const awaited = starting.filter(({ container }) => !container?.young)
    if (awaited.length > 0) run.reporter.waiting(describeWait(awaited), true)
  }
}

async function explainFailedCommand(run: Run, { model }: Start, since: number, error: unknown): Promise<unknown> {
  if (!(error instanceof SitectlError && hasErrorCode(error, 'CommandFailed'))) return error
  const { roots, headline, details, advice } = await diagnose(run.site, run.engine, model, since)
  const [root] = roots
  // Then no service is to blame: the command failed by itself, as in a pull, and has said why.
  if (!root || root.status === 'absent' || (root.status === 'starting' && root.container?.young)) return error
  return new SitectlError(`The site did not start. ${headline}`, {
    code: 'ServicesNotReady',
    exitCode: error.exitCode,
    details: [...details, error.message],
    advice,
  })
}

async function explainFailedWait(run: Run, start: Start, since: number, result: WaitResult): Promise<SitectlError> {
  const { headline, details, advice } = await diagnose(
    run.site,
    run.engine,
    start.model,
    result === 'failed' ? undefined : since,
  )
  if (result === 'failed') {
    const message = `The site did not start. ${headline ?? 'A service keeps failing.'}`
    return new SitectlError(message, { code: 'ServicesNotReady', details, advice })
  }
  const cause = headline ?? 'The up command has not returned; it must detach (-d).'
  return new SitectlError(`The site was not ready within ${start.waitSeconds} s. ${cause}`, {
    code: 'WaitTimeout',
    details,
    advice: [...advice, `Give it longer: sitectl compose reconcile --wait-timeout ${start.waitSeconds * 2}`],
  })
}
