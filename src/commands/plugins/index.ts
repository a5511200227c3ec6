import { BaseCommand } from '../../cli/base-command.js'
import { listPlugins } from '../../plugins/list.js'
import { chooseCheckout } from '../../state/checkout.js'
import { pluginDocument, pluginLines } from '../../ui/plugins.js'

export default class Plugins extends BaseCommand {
  static override summary = 'List the plugins of every source, with their definitions.'
  static override hiddenAliases = ['plugins:list']

  protected async execute(): Promise<object> {
    await this.parse(Plugins)
    const choice = await chooseCheckout(undefined, { useCurrent: false })
    const plugins = await listPlugins(choice.kind === 'local' ? choice.checkout : undefined)
    this.invocation.show(pluginLines(plugins))
    for (const { error } of plugins) if (error) this.invocation.progress.warn(error.message)
    return { plugins: plugins.map(pluginDocument) }
  }
}
