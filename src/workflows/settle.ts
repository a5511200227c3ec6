import { claimForReconcile } from '../reconcile/claim.js'
import { observeSite } from '../reconcile/observe/observe-site.js'
import { withSurvey } from '../reconcile/observe/with-survey.js'
import { settleSteps } from '../reconcile/plan/preparation.js'
import type { Run } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import type { DoneStep, ReconcileOptions } from '../reconcile/steps/step.js'

/** Claims a checkout's project without starting it, and gives it own values for those that are taken. The caller holds its lock. */
export async function settleCheckout(run: Run, options: ReconcileOptions): Promise<DoneStep[]> {
  const claimed = await claimForReconcile(run, await withSurvey(run, await observeSite(run), options), options)
  const { done } = await runSteps(run, settleSteps(claimed, options, []), (now, earlier) =>
    settleSteps(now, options, earlier),
  )
  return done
}
