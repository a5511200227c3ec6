import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { installPlugin } from '../../plugins/manage.js'
import { packageSourceOf } from '../../plugins/package-source.js'
import { addedLines, pluginDocument } from '../../ui/plugins.js'

export default class Install extends BaseCommand {
  static override summary = 'Install a plugin from npm, a tarball or a folder.'
  static override description = 'It uses your npm and its settings. No script of any package runs.'
  static override hiddenAliases = ['plugins:add']
  static override examples = [
    'sitectl plugins install wiki',
    'sitectl plugins install wiki@1.2.0',
    'sitectl plugins install ./sitectl-wiki-0.1.0.tgz',
  ]
  static override args = {
    plugin: Args.string({
      required: true,
      ignoreStdin: true,
      description: "NAME for the npm package sitectl-NAME, a tarball's path or a folder.",
    }),
  }

  protected async execute(): Promise<object> {
    const { args } = await this.parse(Install)
    const plugin = await installPlugin(packageSourceOf(args.plugin), this.invocation.signal)
    this.invocation.show(addedLines(plugin))
    return { plugin: pluginDocument(plugin) }
  }
}
