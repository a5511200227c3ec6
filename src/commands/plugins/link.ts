import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { abridge } from '../../lib/text.js'
import { linkPlugin } from '../../plugins/manage.js'
import { dependenciesOf } from '../../plugins/package-file.js'
import { addedLines, pluginDocument } from '../../ui/plugins.js'

export default class Link extends BaseCommand {
  static override summary = 'Use a plugin from its folder, so that edits take effect at once.'
  static override args = {
    folder: Args.string({ default: '.', ignoreStdin: true, description: 'The folder that holds plugin.yaml.' }),
  }

  protected async execute(): Promise<object> {
    const { args } = await this.parse(Link)
    const plugin = await linkPlugin(args.folder)
    this.invocation.show(addedLines(plugin))
    const missing = Object.entries(dependenciesOf(plugin.path)).flatMap(([name, { path }]) => (path ? [] : [name]))
    if (missing.length > 0)
      this.invocation.progress.warn(`It needs ${abridge(missing)}. Run npm install in ${plugin.path}`)
    return { plugin: pluginDocument(plugin) }
  }
}
