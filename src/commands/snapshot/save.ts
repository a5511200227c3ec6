import { Args } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { dryRunFlag, onlyFlag } from '../../cli/flags.js'
import { savedLines } from '../../ui/saved.js'
import { snapshotDocument } from '../../ui/snapshots.js'
import { planLines, stepDocuments } from '../../ui/steps.js'
import { saveSite } from '../../workflows/snapshots/save.js'

export default class Save extends CheckoutCommand {
  static override summary = "Save the site's data, with the secrets that open it."
  static override description = 'Stops the services that write to the data, copies it, and starts them again.'
  static override examples = ['sitectl snapshot save before-migration', 'sitectl snapshot save --only db-data']
  static override args = { name: Args.string({ ignoreStdin: true, description: 'The default is made from the time.' }) }
  static override flags = { only: onlyFlag, 'dry-run': dryRunFlag }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Save)
    const options = { name: args.name, only: flags.only, dryRun: flags['dry-run'] }
    const { steps, snapshot } = await this.withRun(flags.context, (run) => saveSite(run, options))
    this.invocation.show(snapshot ? savedLines(snapshot) : planLines(steps))
    return { dryRun: options.dryRun, snapshot: snapshot && snapshotDocument(snapshot), steps: stepDocuments(steps) }
  }
}
