import { keptDocuments, keptLines } from '../ui/kept.js'
import { confirmTeardown } from '../ui/prompts.js'
import { stepDocuments } from '../ui/steps.js'
import { removedLine, teardownLines } from '../ui/teardown.js'
import type { RemoveOptions, RemoveOutcome } from '../workflows/removal-run.js'
import { dryRunFlag, noSnapshotFlag, yesFlag } from './flags.js'
import type { Invocation } from './invocation.js'

export const removalFlags = { 'dry-run': dryRunFlag, 'no-snapshot': noSnapshotFlag, yes: yesFlag }

/** What `remove` and `prune` share: the question, the output and the `--json` document. */
export async function runRemoval(
  invocation: Invocation,
  flags: Record<keyof typeof removalFlags, boolean>,
  work: (options: RemoveOptions) => Promise<RemoveOutcome>,
): Promise<object> {
  invocation.runsSteps = true
  const { signal, progress } = invocation
  const { list, ...outcome } = await work({
    dryRun: flags['dry-run'],
    noSnapshot: flags['no-snapshot'],
    confirm: confirmTeardown({ yes: flags.yes, signal }),
    reporter: progress,
    signal,
  })
  const { steps, kept } = outcome
  if (steps.length === 0) invocation.show(['Nothing to remove.', ...keptLines(kept)])
  else invocation.show(list ? teardownLines('This would remove:', list) : [removedLine(steps)])
  return { ...outcome, steps: stepDocuments(steps), kept: keptDocuments(kept) }
}
