import { CheckoutCommand } from '../../cli/checkout-command.js'
import { dryRunFlag, noSnapshotFlag, yesFlag } from '../../cli/flags.js'
import { keptDocuments } from '../../ui/kept.js'
import { confirmTeardown } from '../../ui/prompts.js'
import { stepDocuments } from '../../ui/steps.js'
import { teardownLines } from '../../ui/teardown.js'
import { clean } from '../../workflows/clean.js'

export default class Clean extends CheckoutCommand {
  static override summary = "Delete the site's containers, data and generated files."
  static override description =
    'Lists exactly what will go and asks for a typed phrase. It saves a snapshot first, so undo brings the data back. External volumes, images, undeclared files, files that git tracks and edited copies are kept.'
  static override examples = ['sitectl compose clean --dry-run', 'sitectl compose clean --yes']
  static override flags = { 'dry-run': dryRunFlag, 'no-snapshot': noSnapshotFlag, yes: yesFlag }

  protected async execute(): Promise<object> {
    this.invocation.runsSteps = true
    const { flags } = await this.parse(Clean)
    const confirm = confirmTeardown({ yes: flags.yes, signal: this.invocation.signal })
    const { list, ...outcome } = await this.withRun(flags.context, (run) =>
      clean(run, { dryRun: flags['dry-run'], noSnapshot: flags['no-snapshot'], confirm }),
    )
    const { project, steps, kept } = outcome
    this.invocation.show(
      list ? teardownLines(`Cleaning ${project.name} would remove:`, list) : [`${project.name} is clean.`],
    )
    return { ...outcome, steps: stepDocuments(steps), kept: keptDocuments(kept) }
  }
}
