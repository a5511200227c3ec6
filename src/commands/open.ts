import open from 'open'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { urlServiceArg } from '../cli/flags.js'
import { findUrl } from '../inspect/url.js'
import { messageOf, SitectlError } from '../lib/errors.js'
import type { ServiceUrl } from '../site/urls.js'

export default class Open extends CheckoutCommand {
  static override summary = 'Open the running site in the browser.'
  static override examples = ['sitectl open', 'sitectl open mail']
  static override args = { service: urlServiceArg }

  protected async execute(): Promise<ServiceUrl> {
    const { args, flags } = await this.parse(Open)
    const found = await this.withRun(flags.context, (run) => findUrl(run, args.service))
    await open(found.url).catch((error: unknown) => {
      throw new SitectlError('No browser could be started.', {
        code: 'BrowserMissing',
        details: [messageOf(error)],
        advice: [`Open it yourself: ${found.url}`],
      })
    })
    this.invocation.show([found.url])
    return found
  }
}
