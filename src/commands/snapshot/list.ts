import { CheckoutCommand } from '../../cli/checkout-command.js'
import { listSnapshots } from '../../snapshots/library.js'
import { leftLines, snapshotDocument, snapshotTable } from '../../ui/snapshots.js'
import { findLeftSnapshots, openLibrary } from '../../workflows/snapshots/library.js'

export default class List extends CheckoutCommand {
  static override summary = "List the site's snapshots, newest first."

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(List)
    const checkout = await this.openCheckout(flags.context)
    const library = await openLibrary(checkout)
    const { snapshots, unreadable } = listSnapshots(library)
    const left = await findLeftSnapshots(checkout, library)
    for (const { error } of unreadable) this.invocation.progress.warn(error.message)
    this.invocation.show([...snapshotTable(snapshots), ...leftLines(left)])
    return { snapshots: snapshots.map(snapshotDocument), left: left.map(snapshotDocument) }
  }
}
