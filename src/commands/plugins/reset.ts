import { Flags } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { reportUpdates } from '../../cli/plugin-updates.js'
import { uninstallAll } from '../../plugins/manage.js'
import { updatePlugins } from '../../workflows/update-plugins.js'

export default class Reset extends BaseCommand {
  static override summary = 'Remove all installed and linked plugins. Sites that were made with them stay.'
  static override flags = {
    hard: Flags.boolean({ description: "The same: a plugin's files are always deleted with it." }),
    reinstall: Flags.boolean({ description: 'Keep the plugins, and install each afresh from where it came.' }),
  }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Reset)
    const { invocation } = this
    if (flags.reinstall) return reportUpdates(invocation, await updatePlugins(invocation.signal, { alsoLocal: true }))
    const removed = await uninstallAll()
    invocation.show([removed.length > 0 ? `Removed ${removed.join(', ')}.` : 'No plugin is installed or linked.'])
    return { removed }
  }
}
