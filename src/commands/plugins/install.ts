import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { installerOf } from '../../cli/installer.js'
import { installPlugin } from '../../plugins/manage.js'
import { addedLines, pluginDocument } from '../../ui/plugins.js'

export default class Install extends BaseCommand {
  static override summary = 'Install a plugin from npm, a tarball or a folder.'
  static override hiddenAliases = ['plugins:add']
  static override examples = ['sitectl plugins install ./sitectl-wiki-0.1.0.tgz']
  static override args = {
    plugin: Args.string({
      required: true,
      ignoreStdin: true,
      description: "An npm name, a tarball's path or a folder.",
    }),
  }

  protected async execute(): Promise<object> {
    const { args } = await this.parse(Install)
    const plugin = await installPlugin(installerOf(this.config), args.plugin)
    this.invocation.show(addedLines(plugin))
    return { plugin: pluginDocument(plugin) }
  }
}
