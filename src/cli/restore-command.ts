import type { Interfaces } from '@oclif/core'
import { confirmRestore, restoreDocument, restoreResultLines } from '../ui/snapshots.js'
import { restoreSite } from '../workflows/snapshots/restore.js'
import { CheckoutCommand } from './checkout-command.js'
import { dryRunFlag, noSnapshotFlag, waitTimeoutFlag, yesFlag } from './flags.js'
export const restoreFlags = {
  yes: yesFlag,
  'dry-run': dryRunFlag,
  'no-snapshot': noSnapshotFlag,
  'wait-timeout': waitTimeoutFlag,
}

type Given = Interfaces.InferredFlags<typeof restoreFlags> & { context?: string; only?: string[]; force?: boolean }

/** What `snapshot restore` and `undo` share. */
export abstract class RestoreCommand extends CheckoutCommand {
  protected async restore(name: string | undefined, flags: Given): Promise<object> {
    const { only = [], force = false, 'dry-run': dryRun } = flags
    const confirm = confirmRestore({ yes: flags.yes, signal: this.invocation.signal })
    const options = {
      name,
      only,
      force,
      dryRun,
      confirm,
      noSnapshot: flags['no-snapshot'],
      waitSeconds: flags['wait-timeout'],
    }
    const result = await this.withRun(flags.context, (run) => restoreSite(run, options))
    this.invocation.show(restoreResultLines(result, dryRun))
    return restoreDocument(result, dryRun)
  }
}
