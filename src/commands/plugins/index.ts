import { BaseCommand } from '../../cli/base-command.js'
import { sitePluginCheck } from '../../inspect/doctor.js'
import { sitePlugin } from '../../inspect/site-plugin.js'
import { SitectlError } from '../../lib/errors.js'
import { listPlugins } from '../../plugins/list.js'
import { chooseCheckout } from '../../state/checkout.js'
import { pluginDocument, pluginLines, sitePluginDocument, sitePluginLines } from '../../ui/plugins.js'

export default class Plugins extends BaseCommand {
  static override summary =
    'List the plugins of every source, with their versions and definitions, and the one that this site needs.'
  static override hiddenAliases = ['plugins:list']

  protected async execute(): Promise<object> {
    await this.parse(Plugins)
    const choice = await chooseCheckout(undefined, { useCurrent: false })
    const checkout = choice.kind === 'local' ? choice.checkout : undefined
    const plugins = await listPlugins(checkout)
    // A broken file of the site must not hide the list.
    const site = await (checkout && sitePlugin(checkout))?.catch((error: unknown) => {
      if (!(error instanceof SitectlError)) throw error
      this.invocation.progress.warn(error.message)
    })
    this.invocation.show([...pluginLines(plugins), ...(site ? sitePluginLines(sitePluginCheck(site)) : [])])
    for (const { error } of plugins) if (error) this.invocation.progress.warn(error.message)
    return { plugins: plugins.map(pluginDocument), ...(site && { site: sitePluginDocument(site) }) }
  }
}
