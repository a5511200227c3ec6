import { forgetRecord, saveRecord } from '../cache/save.js'
import type { Kept, ProjectIdentity } from '../reconcile/outcome.js'
import { type Run, type TimedStep, withSignal } from '../reconcile/run.js'
import { withCheckoutLock } from '../state/lock.js'
import { blankRecord } from '../state/record.js'
import { type Confirm, executeTeardown, prepareTeardown, type Teardown } from './teardown.js'
import { checkNotNested } from './up.js'

/** What `compose clean --json` prints. */
export interface CleanOutcome {
  project: ProjectIdentity
  dryRun: boolean
  steps: TimedStep[]
  kept: Kept[]
}

export async function clean(
  run: Run,
  { dryRun, confirm }: { dryRun: boolean; confirm: Confirm },
): Promise<CleanOutcome> {
  const { checkout } = run.site
  const outcome = ({ inventory, kept, steps }: Teardown): CleanOutcome => ({
    project: { name: inventory.project, dir: checkout.dir },
    dryRun,
    steps,
    kept,
  })
  if (dryRun) return outcome(await prepareTeardown(run, 'clean'))
  checkNotNested(run.site)
  return withCheckoutLock(checkout, run.reporter.note, async ({ signal }) => {
    const teardown = await prepareTeardown(run, 'clean')
    await confirm(teardown)
    const steps = await executeTeardown(withSignal(run, signal), teardown)
    // The images survive, and without their record a stale one would be trusted.
    const { images } = teardown.inventory.record
    if (Object.keys(images).length > 0) saveRecord({ ...blankRecord(checkout.dir), plugin: run.site.plugin, images })
    else forgetRecord(checkout.dir)
    return outcome({ ...teardown, steps })
  })
}
