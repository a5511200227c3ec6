import { Args, Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { waitTimeoutFlag } from '../cli/flags.js'
import { copyWarnings, forkDocument, forkLines } from '../ui/fork.js'
import { forkSite } from '../workflows/fork/fork.js'

export default class Fork extends CheckoutCommand {
  static override summary = "Start a copy of the site, with this site's settings, credentials and data."
  static override description =
    'A new PATH becomes a git worktree. An existing checkout without data is used as it is. This site stops only while its data is copied. After a failure, the same command resumes.'
  static override examples = ['sitectl fork ../review', 'sitectl fork ../review --branch feature/search']
  static override args = {
    path: Args.string({ required: true, ignoreStdin: true, description: 'A new folder, or a checkout without data.' }),
  }
  static override flags = {
    branch: Flags.string({
      description: "The worktree's branch. One that does not exist starts at this site's commit.",
      helpValue: 'NAME',
    }),
    'wait-timeout': waitTimeoutFlag,
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Fork)
    this.invocation.runsSteps = true
    const result = await this.withRun(flags.context, (run) =>
      forkSite(run, {
        path: args.path,
        branch: flags.branch,
        waitSeconds: flags['wait-timeout'],
        onPlan: (plan) => copyWarnings(plan).forEach((text) => void run.reporter.warn(text)),
      }),
    )
    this.invocation.show(forkLines(result))
    return forkDocument(result)
  }
}
