import { resolve } from 'node:path'
import { Args, Flags } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { adviceLine } from '../../ui/advice.js'
import { GOOD } from '../../ui/output.js'
import { snapshotDocument } from '../../ui/snapshots.js'
import { importInto } from '../../workflows/snapshots/library.js'

export default class Import extends CheckoutCommand {
  static override summary = "Add an exported snapshot to this site's."
  static override description = "It changes none of the site's data until you restore it."
  static override examples = ['sitectl snapshot import ~/shop.tar']
  static override args = {
    file: Args.string({
      required: true,
      ignoreStdin: true,
      description: "A file from snapshot export, or the folder of a removed site's snapshot.",
    }),
  }
  static override flags = {
    name: Flags.string({ description: 'Give it this name instead of its own.', helpValue: 'NAME' }),
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Import)
    const snapshot = await importInto(
      await this.openCheckout(flags.context),
      this.invocation.progress,
      resolve(args.file),
      flags.name,
    )
    this.invocation.show([
      [GOOD, ` Imported the snapshot ${snapshot.name}`],
      adviceLine(`Use it: sitectl snapshot restore ${snapshot.name}`),
    ])
    return { snapshot: snapshotDocument(snapshot) }
  }
}
