import { identityOf, type ProjectIdentity } from '../reconcile/outcome.js'
import { type Run, withSignal } from '../reconcile/run.js'
import type { DoneStep } from '../reconcile/steps/step.js'
import type { Kept } from '../reconcile/teardown/choose.js'
import { listTeardown, type TeardownList } from '../reconcile/teardown/list.js'
import { holdingsAfterClean } from '../site/data/claims.js'
import { hasSnapshots } from '../site/data/library.js'
import { withCheckoutLock } from '../state/lock.js'
import { recordCleaned } from '../state/record-changes.js'
import { type Confirm, performTeardown, prepareTeardown, type Teardown } from './teardown.js'
import { checkNotNested } from './up.js'

export interface CleanOutcome {
  project: ProjectIdentity
  dryRun: boolean
  steps: DoneStep[]
  kept: Kept[]
  /** For a dry run. A real one has shown it before it asked. */
  list?: TeardownList
}

export async function clean(
  run: Run,
  { dryRun, noSnapshot, confirm }: { dryRun: boolean; noSnapshot: boolean; confirm: Confirm },
): Promise<CleanOutcome> {
  const outcome = ({ inventory, kept, steps }: Teardown): CleanOutcome => ({
    project: identityOf(inventory),
    dryRun,
    steps,
    kept,
  })
  if (dryRun) {
    const teardown = await prepareTeardown(run, 'clean', noSnapshot)
    return { ...outcome(teardown), list: await listTeardown(run.site.checkout, teardown) }
  }
  checkNotNested(run.site)
  return withCheckoutLock(run.site.checkout, run.reporter.note, async ({ signal }) => {
    const teardown = await prepareTeardown(run, 'clean', noSnapshot)
    const { done, record } = await performTeardown(withSignal(run, signal), teardown, confirm)
    const { name, survey, live } = teardown.inventory
    recordCleaned(
      record,
      holdingsAfterClean({ ...survey, ...live, name, record, now: Date.now() }, teardown.removedStores),
      hasSnapshots(record),
    )
    return outcome({ ...teardown, steps: done })
  })
}
