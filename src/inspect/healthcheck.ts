import type { Model } from '../compose/model.js'
import { SitectlError } from '../lib/errors.js'
import { identityOf, type ProjectIdentity } from '../reconcile/outcome.js'
import { initCauses } from '../reconcile/plan/conditions.js'
import type { Run } from '../reconcile/run.js'
import { type Diagnosis, diagnose } from '../site/health/diagnose.js'
import { isFine, needsDetail, SETTLE_MS } from '../site/health/health.js'
import { pause, type WaitResult, waitForHealth } from '../site/health/wait.js'
import { look } from '../workflows/up.js'
import { type Verdict, verdictsOf } from './verdicts.js'

const START = 'Start the site: sitectl compose up'

/** What `healthcheck --json` prints. */
export interface HealthReport {
  project: ProjectIdentity
  healthy: boolean
  services: Verdict[]
}

/** Applies the health rule, waiting for it to hold if `waitSeconds` is given. `failure` says why it does not. */
export async function checkHealth(
  run: Run,
  waitSeconds: number | undefined,
): Promise<{ report: HealthReport; failure?: SitectlError }> {
  const { observation } = await look(run, {})
  const { model, docker } = observation
  const project = identityOf(observation)
  if (!model) {
    const result = { project, healthy: false, services: [] }
    const options = { code: 'ServicesNotReady', details: initCauses(observation), advice: [START], result }
    return { report: result, failure: new SitectlError('The site is not set up yet: its model cannot load.', options) }
  }

  // Even without --wait, a container that has just started gets the moment that the rule asks of it.
  const settling = docker.containers.some(needsDetail) ? SETTLE_MS : 0
  const { diagnosis, waited } = await diagnoseWithin(
    run,
    model,
    waitSeconds === undefined ? settling : waitSeconds * 1000,
  )
  const { headline, details, advice, roots, services } = diagnosis
  const report = { project, healthy: services.every(isFine), services: verdictsOf(diagnosis) }
  if (report.healthy) return { report }

  const timedOut = waitSeconds !== undefined && waited === 'timeout'
  const ways = [
    ...advice,
    ...(roots[0]?.status === 'absent' ? [START] : []),
    ...(roots[0]?.status === 'starting' && !timedOut ? ['Wait for it: sitectl healthcheck --wait'] : []),
    ...(timedOut ? [`Give it longer: sitectl healthcheck --wait-timeout ${waitSeconds * 2}`] : []),
  ]
  const message = `The site ${timedOut ? `was not ready within ${waitSeconds} s` : 'is not healthy'}. ${headline}`
  const code = timedOut ? 'WaitTimeout' : 'ServicesNotReady'
  return { report, failure: new SitectlError(message, { code, details, advice: ways, result: report }) }
}

async function diagnoseWithin(
  run: Run,
  model: Model,
  milliseconds: number,
): Promise<{ diagnosis: Diagnosis; waited: WaitResult }> {
  const since = Date.now()
  const deadline = since + milliseconds
  for (;;) {
    const waited = milliseconds === 0 ? 'timeout' : await waitForHealth(run, model, since, deadline)
    const at = Date.now()
    const diagnosis = await diagnose(run.site, run.engine, model)
    // A service that keeps crashing may be starting again by now, and shows its exit code only between tries.
    if (diagnosis.roots[0]?.status !== 'starting') return { diagnosis, waited }
    if (at >= deadline) return { diagnosis, waited: 'timeout' }
    await pause(at, 100, run.site.checkout.signal)
  }
}
