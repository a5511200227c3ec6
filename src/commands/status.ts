import { CheckoutCommand } from '../cli/checkout-command.js'
import { showStatus } from '../cli/status.js'

export default class StatusCommand extends CheckoutCommand {
  static override summary = "Show the site's conditions, its services and their pending changes."
  static override description =
    'Marks each service that up would recreate, update, restart or run again, and says why. Exits 0 whatever it finds; healthcheck gives the exit code.'
  static override examples = ['sitectl status', 'sitectl status --json']

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(StatusCommand)
    return showStatus(this.invocation, await this.openCheckout(flags.context))
  }
}
