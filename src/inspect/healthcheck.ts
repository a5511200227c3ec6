import type { Cause } from '../reconcile/causes.js'
import { healthFacts } from '../reconcile/observe/observe.js'
import { observeSite } from '../reconcile/observe/observe-site.js'
import { identityOf, type ProjectIdentity } from '../reconcile/outcome.js'
import { initCauses } from '../reconcile/plan/conditions.js'
import type { Run } from '../reconcile/run.js'
import { type Diagnosis, diagnose } from '../site/health/diagnose.js'
import { needsDetail, SETTLE_MS } from '../site/health/health.js'
import { HealthWatcher } from '../site/health/watcher.js'
import { type Verdict, verdictsOf } from './verdicts.js'

export interface HealthReport {
  project: ProjectIdentity
  healthy: boolean
  services: Verdict[]
  /** Absent while the model cannot load, which `initCauses` then explain. */
  diagnosis?: Diagnosis
  initCauses: Cause[]
  timedOutAfter?: number
}

/** Applies the health rule, waiting for it to hold if `waitSeconds` is given. */
export async function checkHealth(run: Run, waitSeconds: number | undefined): Promise<HealthReport> {
  const observation = await observeSite(run, { expectsHit: true })
  const { model } = observation.wanted
  const known = { project: identityOf(observation), initCauses: initCauses(observation) }
  if (!model) return { ...known, healthy: false, services: [] }

  // Even without --wait, a container that has just started gets the moment that the rule asks of it.
  const settling = observation.live.containers.some(needsDetail) ? SETTLE_MS / 1000 : 0
  const { outcome, view } = await new HealthWatcher({
    engine: run.engine,
    ...healthFacts(model, observation),
    waitSeconds: waitSeconds ?? settling,
    signal: run.site.checkout.signal,
    onWait: (awaited) => run.reporter.waiting(awaited, false),
  }).wait()
  const diagnosis = await diagnose({ ...run, model }, view)
  const timedOutAfter = outcome === 'timeout' ? waitSeconds : undefined
  return { ...known, healthy: outcome === 'ready', services: verdictsOf(diagnosis), diagnosis, timedOutAfter }
}
