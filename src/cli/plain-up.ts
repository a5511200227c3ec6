import type { ReconcileOptions } from '../reconcile/steps/step.js'
import { type Checkout, isManaged } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'
import { outcomeDocument, outcomeLines, urlLines } from '../ui/outcome.js'
import { reconcile } from '../workflows/up.js'
import type { Invocation } from './invocation.js'
import { withRun } from './open-run.js'

export async function runPlainUp(
  invocation: Invocation,
  checkout: Checkout,
  options: ReconcileOptions,
): Promise<object> {
  const reconciles = options.dryRun || (isManaged(checkout) && !isNestedRun(checkout.dir))
  const up = reconciles ? reconcile : (await import('../workflows/bare-up.js')).bareUp
  const outcome = await withRun(checkout, invocation.progress, (run) => up(run, options))
  invocation.show(reconciles ? outcomeLines(outcome, { everyCondition: options.dryRun }) : urlLines(outcome.urls))
  return outcomeDocument(outcome)
}
