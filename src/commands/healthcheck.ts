import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { waitTimeoutFlag } from '../cli/flags.js'
import { checkHealth } from '../inspect/healthcheck.js'
import { GOOD, paint } from '../ui/output.js'
import { healthDocument, unhealthyError, verdictLines } from '../ui/verdicts.js'

export default class Healthcheck extends CheckoutCommand {
  static override summary = 'Exit 0 if every service is ready, and otherwise say which one is to blame.'
  static override description =
    'Applies the rule by which up waits. A service that only waits for a failed one is shown as blocked.'
  static override examples = ['sitectl healthcheck', 'sitectl healthcheck --wait --wait-timeout 60']
  static override flags = {
    wait: Flags.boolean({ description: 'Wait for services that are starting. --wait-timeout implies it.' }),
    'wait-timeout': waitTimeoutFlag,
  }

  protected async execute(): Promise<object> {
    const { flags, metadata } = await this.parse(Healthcheck)
    const waits = flags.wait || !metadata.flags['wait-timeout']?.setFromDefault
    const seconds = waits ? flags['wait-timeout'] : undefined
    const report = await this.withRun(flags.context, (run) => checkHealth(run, seconds))
    this.invocation.show(verdictLines(report.services))
    if (!report.healthy) throw unhealthyError(report)
    this.invocation.show(['', [GOOD, ' ', paint('bold', report.project.name ?? ''), ' is healthy']])
    return healthDocument(report)
  }
}
