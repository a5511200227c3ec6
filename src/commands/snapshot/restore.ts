import { Flags } from '@oclif/core'
import { onlyFlag, snapshotNameArg } from '../../cli/flags.js'
import { RestoreCommand, restoreFlags } from '../../cli/restore-command.js'

export default class Restore extends RestoreCommand {
  static override summary = "Replace the site's data with a snapshot's, and start the site."
  static override description =
    "Checks the whole snapshot first, and asks before it replaces data. Today's data is saved, so undo takes this back."
  static override examples = ['sitectl snapshot restore before-migration']
  static override args = { name: snapshotNameArg }
  static override flags = {
    only: onlyFlag,
    force: Flags.boolean({ description: 'Accept an imported snapshot from a site with another git history.' }),
    ...restoreFlags,
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Restore)
    return this.restore(args.name, flags)
  }
}
