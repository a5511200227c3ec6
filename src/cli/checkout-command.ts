import type { Run } from '../reconcile/run.js'
import { type Checkout, chooseCheckout } from '../state/checkout.js'
import { BaseCommand } from './base-command.js'
import { contextFlag } from './flags.js'
import { localCheckout } from './local-checkout.js'
import { withRun } from './open-run.js'

/** A command that acts on one local checkout. */
export abstract class CheckoutCommand extends BaseCommand {
  static override baseFlags = { context: contextFlag }

  protected async openCheckout(context: string | undefined): Promise<Checkout> {
    return localCheckout(await chooseCheckout(context), this.invocation.signal)
  }

  protected async withRun<T>(context: string | undefined, work: (run: Run) => Promise<T>): Promise<T> {
    return withRun(await this.openCheckout(context), this.invocation.progress, work)
  }
}
