import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { installerOf } from '../../cli/installer.js'
import { linkPlugin } from '../../plugins/manage.js'
import { addedLines, pluginDocument } from '../../ui/plugins.js'

export default class Link extends BaseCommand {
  static override summary = 'Use a plugin from its folder, so that edits take effect at once.'
  static override args = {
    folder: Args.string({ default: '.', ignoreStdin: true, description: 'The folder that holds plugin.yaml.' }),
  }

  protected async execute(): Promise<object> {
    const { args } = await this.parse(Link)
    const plugin = await linkPlugin(installerOf(this.config), args.folder)
    this.invocation.show(addedLines(plugin))
    return { plugin: pluginDocument(plugin) }
  }
}
