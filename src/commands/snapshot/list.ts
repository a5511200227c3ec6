import { CheckoutCommand } from '../../cli/checkout-command.js'
import { listSnapshots } from '../../snapshots/library.js'
import { snapshotDocument, snapshotTable } from '../../ui/snapshots.js'
import { openLibrary } from '../../workflows/snapshots/library.js'

export default class List extends CheckoutCommand {
  static override summary = "List the site's snapshots, newest first."

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(List)
    const { snapshots, unreadable } = listSnapshots(await openLibrary(await this.openCheckout(flags.context)))
    for (const { error } of unreadable) this.invocation.progress.warn(error.message)
    this.invocation.show(snapshotTable(snapshots))
    return { snapshots: snapshots.map(snapshotDocument) }
  }
}
