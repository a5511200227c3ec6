import { CheckoutCommand } from '../../cli/checkout-command.js'
import { snapshotNameArg } from '../../cli/flags.js'
import { deleteFrom } from '../../workflows/snapshots/library.js'

export default class Delete extends CheckoutCommand {
  static override summary = 'Delete a snapshot.'
  static override args = { name: snapshotNameArg }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Delete)
    await deleteFrom(await this.openCheckout(flags.context), this.invocation.progress, args.name)
    this.invocation.show([`Deleted the snapshot ${args.name}.`])
    return { deleted: args.name }
  }
}
