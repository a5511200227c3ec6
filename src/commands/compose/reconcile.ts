import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { dryRunFlag, waitTimeoutFlag, yesFlag } from '../../cli/flags.js'
import { outcomeDocument, outcomeLines } from '../../ui/outcome.js'
import { confirmTeardown } from '../../ui/prompts.js'
import { reconcile } from '../../workflows/up.js'

export default class Reconcile extends CheckoutCommand {
  static override summary = 'Bring the site to its declared state: init, build, up.'
  static override description = 'What a plain compose up does, with more control.'
  static override examples = ['sitectl compose reconcile --dry-run', 'sitectl compose reconcile --force']
  static override flags = {
    force: Flags.boolean({ description: 'Ignore the cache, and rerun build and up.' }),
    'dry-run': dryRunFlag,
    'wait-timeout': waitTimeoutFlag,
    'reset-init': Flags.boolean({ description: 'First delete the declared artifacts and the init volumes.' }),
    'new-secrets': Flags.boolean({ description: 'Generate lost secrets anew although their data survives.' }),
    adopt: Flags.boolean({ description: 'Take over the data of a checkout that is no longer there.' }),
    yes: yesFlag,
  }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Reconcile)
    const options = {
      force: flags.force,
      dryRun: flags['dry-run'],
      waitSeconds: flags['wait-timeout'],
      newSecrets: flags['new-secrets'],
      adopt: flags.adopt,
    }
    const outcome = await this.withRun(flags.context, async (run) => {
      if (!flags['reset-init']) return reconcile(run, options)
      const { resetInit } = await import('../../workflows/reset.js')
      return resetInit(run, options, confirmTeardown({ yes: flags.yes, signal: this.invocation.signal }))
    })
    this.invocation.show(outcomeLines(outcome))
    return outcomeDocument(outcome)
  }
}
