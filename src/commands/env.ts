import { CheckoutCommand } from '../cli/checkout-command.js'
import { readComposeVariables } from '../inspect/compose-variables.js'
import { commandText } from '../lib/text.js'

export default class Env extends CheckoutCommand {
  static override summary = 'Print the variables with which plain docker compose reaches this checkout.'
  static override examples = ['eval "$(sitectl env)"']

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Env)
    const variables = await readComposeVariables(await this.openCheckout(flags.context))
    const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${commandText([value])}\n`)
    // A shell reads this, so it is neither wrapped nor coloured.
    if (!this.invocation.json) process.stdout.write(lines.join(''))
    return { variables }
  }
}
