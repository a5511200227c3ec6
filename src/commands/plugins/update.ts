import { Flags } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { reportUpdates } from '../../cli/plugin-updates.js'
import { installedCandidates } from '../../plugins/candidates.js'
import { updatePlugins } from '../../workflows/update-plugins.js'

export default class Update extends BaseCommand {
  static override summary = 'Update the plugins that came from a registry.'
  static override description =
    'Each follows the version, range or tag that it was installed with. A site changes only with sitectl upgrade.'
  static override flags = { verbose: Flags.boolean({ char: 'v', description: 'Also show where each plugin is.' }) }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Update)
    const updates = await updatePlugins(this.invocation.signal, { alsoLocal: false })
    if (flags.verbose) this.invocation.show(installedCandidates().map(({ label, path }) => `${label}: ${path}`))
    return reportUpdates(this.invocation, updates)
  }
}
