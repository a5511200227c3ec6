import { resolve } from 'node:path'
import { Args } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { snapshotNameArg } from '../../cli/flags.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { exportSnapshot } from '../../snapshots/export.js'
import { findSnapshot } from '../../snapshots/library.js'
import { GOOD } from '../../ui/output.js'
import { snapshotDocument } from '../../ui/snapshots.js'
import { openLibrary } from '../../workflows/snapshots/library.js'

export default class Export extends CheckoutCommand {
  static override summary = 'Write a snapshot to one file, to keep or to hand on.'
  static override description = "The file holds the site's generated secrets."
  static override examples = ['sitectl snapshot export before-migration ~/shop.tar']
  static override args = {
    name: snapshotNameArg,
    file: Args.string({ required: true, ignoreStdin: true, description: 'A new file.' }),
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Export)
    const { progress, signal } = this.invocation
    const snapshot = findSnapshot(await openLibrary(await this.openCheckout(flags.context)), args.name)
    const file = resolve(args.file)
    await exportSnapshot(snapshot, file, { signal, onProgress: (each) => progress.copying(each) })
    await excludeFromGit([file])
    this.invocation.show([[GOOD, ` Wrote ${file}`]])
    progress.warn("It holds the site's data and secrets. Share it only with people who may have both.")
    return { file, snapshot: snapshotDocument(snapshot), holdsSecrets: true }
  }
}
