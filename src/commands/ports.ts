import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { listPorts } from '../inspect/ports.js'
import { portLines } from '../ui/ports.js'

export default class Ports extends CheckoutCommand {
  static override summary = "Show the site's ports, and where they have moved."
  static override examples = ['sitectl ports', 'sitectl ports --reset']
  static override flags = {
    reset: Flags.boolean({ description: 'Forget the moves. The next up tries the declared ports again.' }),
  }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Ports)
    const ports = await this.withRun(flags.context, async (run) => {
      if (flags.reset) await (await import('../workflows/reset-ports.js')).resetPorts(run)
      return listPorts(run)
    })
    this.invocation.show([
      ...portLines(ports),
      ...(flags.reset ? ['', 'The next sitectl up tries the declared ports.'] : []),
    ])
    return { ports }
  }
}
