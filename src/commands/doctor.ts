import { BaseCommand } from '../cli/base-command.js'
import { type Check, runChecks } from '../inspect/doctor.js'
import { SitectlError } from '../lib/errors.js'
import { checkLines } from '../ui/checks.js'

export default class Doctor extends BaseCommand {
  static override summary = 'Check that this machine can run sites, and say how to fix what is wrong.'
  static override description =
    "Looks at Node, Docker, Compose, Buildx, the daemon, sitectl's folders, the saved contexts, the plugins and the one that this site needs. Exits 1 when one of them is broken."
  static override examples = ['sitectl doctor']

  protected async execute(): Promise<{ checks: Check[] }> {
    await this.parse(Doctor)
    const checks = await runChecks(this.invocation.signal)
    this.invocation.show(checkLines(checks))
    const broken = checks.filter(({ status }) => status === 'error').map(({ name }) => name)
    if (broken.length === 0) return { checks }
    throw new SitectlError(`Needs fixing: ${broken.join(', ')}.`, { code: 'ChecksFailed', result: { checks } })
  }
}
