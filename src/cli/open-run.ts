import { withEngine } from '../docker/engine.js'
import type { Reporter, Run } from '../reconcile/run.js'
import { loadSite } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'

/** Loads the site and connects to its daemon for as long as `work` takes. */
export async function withRun<T>(checkout: Checkout, reporter: Reporter, work: (run: Run) => Promise<T>): Promise<T> {
  return withEngine(checkout, async (engine) => work({ site: await loadSite(checkout), engine, reporter }))
}
