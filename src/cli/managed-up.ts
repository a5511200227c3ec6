import type { Outcome } from '../reconcile/outcome.js'
import type { Checkout } from '../state/checkout.js'
import { outcomeLines } from '../ui/outcome.js'
import { reconcile } from '../workflows/up.js'
import type { Invocation } from './invocation.js'
import { withRun } from './open-run.js'

export async function managedUp(invocation: Invocation, checkout: Checkout, noBuild: boolean): Promise<Outcome> {
  const outcome = await withRun(checkout, invocation.progress, (run) => reconcile(run, { noBuild }))
  invocation.show(outcomeLines(outcome))
  return outcome
}
