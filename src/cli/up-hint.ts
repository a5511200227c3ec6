import { SitectlError } from '../lib/errors.js'
import { abridge } from '../lib/text.js'
import { describeFaults, observeDeclaredArtifacts } from '../site/artifacts/artifacts.js'
import { loadSite } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'
import { paint, tell } from '../ui/output.js'

/** An up with flags of its own runs no lifecycle step, which is a surprise on a fresh checkout. */
export async function hintAtReconcile(checkout: Checkout): Promise<void> {
  if (isNestedRun(checkout.dir)) return
  try {
    const { definition } = await loadSite(checkout)
    const faults = describeFaults(observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? []))
    if (faults.length > 0)
      tell([[paint('yellow', 'Hint: '), `${abridge(faults, 2)}; run sitectl compose reconcile first.`]])
  } catch (error) {
    // A broken definition is no reason to keep Compose from running.
    if (!(error instanceof SitectlError)) throw error
  }
}
