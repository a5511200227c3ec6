import { withEngine } from '../docker/engine.js'
import { loadSite } from '../plugins/site.js'
import type { Checkout } from '../project/checkout.js'
import type { Reporter, Run } from '../reconcile/run.js'

/** Loads the site and connects to its daemon for as long as `work` takes. */
export async function withRun<T>(checkout: Checkout, reporter: Reporter, work: (run: Run) => Promise<T>): Promise<T> {
  return withEngine(checkout, async (engine) => work({ site: await loadSite(checkout), engine, reporter }))
}
