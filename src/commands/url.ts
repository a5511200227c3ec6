import { CheckoutCommand } from '../cli/checkout-command.js'
import { urlServiceArg } from '../cli/flags.js'
import { findUrl } from '../inspect/url.js'
import type { ServiceUrl } from '../site/urls.js'

export default class Url extends CheckoutCommand {
  static override summary = "Print the running site's URL."
  static override examples = ['curl "$(sitectl url)"', 'sitectl url mail']
  static override args = { service: urlServiceArg }

  protected async execute(): Promise<ServiceUrl> {
    const { args, flags } = await this.parse(Url)
    const found = await this.withRun(flags.context, (run) => findUrl(run, args.service))
    this.invocation.show([found.url])
    return found
  }
}
