import { imagesUsed, refreshesImage } from '../../compose/model.js'
import { findImages } from '../../docker/images.js'
import { isHopeless } from '../../site/health/certainty.js'
import { assessHealth } from '../../site/health/health.js'
import { describeWait, isStruggling, pause, pollContainers, type WaitResult } from '../../site/health/wait.js'
import type { Run } from '../run.js'
import type { Start } from './start.js'

const WATCH_MS = 250
/** Time for Compose to finish by itself once a service has failed, so that the others are not left half started. */
const GRACE_MS = 1500

interface Watched {
  /** Set when the commands had to be stopped. */
  result?: Exclude<WaitResult, 'ready'>
  deadline?: number
}

/** Compose does its own waiting inside the commands, without a limit. This bounds it, and says what it is for. */
export async function watchCommands(run: Run, start: Start, since: number, ended: AbortSignal): Promise<Watched> {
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
