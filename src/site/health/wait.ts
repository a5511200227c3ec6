import { setTimeout as sleep } from 'node:timers/promises'
import type { Model } from '../../compose/model.js'
import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { abridge } from '../../lib/text.js'
import type { Run } from '../../reconcile/run.js'
import { isHopeless, onProbation } from './certainty.js'
import { assessHealth, describeServices, isFine, needsDetail, oneShotsOf, type ServiceHealth } from './health.js'
import { findRootCauses } from './root-cause.js'

export const DEFAULT_WAIT_SECONDS = 600
const POLL_MS = 50

export type WaitResult = 'ready' | 'failed' | 'timeout'

/** Waits until every service is ready, the outcome is certain, or the deadline has passed. */
export async function waitForHealth(run: Run, model: Model, since: number, deadline: number): Promise<WaitResult> {
  const oneShots = oneShotsOf(model, run.site.definition.one_shots)
  const crashed = new Set<string>()
  let quietSince: number | undefined
  for (;;) {
    const at = Date.now()
    const isWatched = (each: Container): boolean => needsDetail(each) || isStruggling(each) || crashed.has(each.id)
    const containers = await pollContainers(run.engine, model, isWatched)
    const restarted = containers.filter(({ detail }) => detail?.restartCount)
    for (const { id } of restarted) crashed.add(id)
    const assessed = assessHealth({ model, oneShots, containers, at })
    const unready = assessed.map((each) => onProbation(each, restarted, at)).filter((each) => !isFine(each))
    if (unready.length === 0) return 'ready'
    quietSince = unready.some(({ status }) => status === 'starting') ? undefined : (quietSince ?? at)
    const { roots } = findRootCauses(model, unready)
    if (roots.some((root) => isHopeless(root, { since, quietSince }))) return 'failed'
    if (at >= deadline) return 'timeout'
    run.reporter.waiting(describeWait(roots), false)
    await pause(at, POLL_MS, run.site.checkout.signal)
  }
}

export async function pollContainers(
  engine: Engine,
  model: Model,
  detailed: (each: Container) => boolean,
): Promise<Container[]> {
  return withDetail(engine, await listContainers(engine, model.name), detailed)
}

export function isStruggling({ state, health }: Container): boolean {
  return state === 'restarting' || health === 'unhealthy'
}

export function describeWait(services: ServiceHealth[]): string {
  return describeServices(services, abridge).join('; ')
}

/** Polling a large project takes long; resting for longer still keeps it from slowing the daemon. */
export function pause(polledAt: number, atLeast: number, signal: AbortSignal | undefined): Promise<void> {
  return sleep(Math.min(2000, Math.max(atLeast, 2 * (Date.now() - polledAt))), undefined, { signal })
}
