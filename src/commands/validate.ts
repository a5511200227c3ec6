import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { type Validation, validate } from '../inspect/validate.js'
import { isPluginFolder, validatePlugin } from '../inspect/validate-plugin.js'
import { SitectlError } from '../lib/errors.js'
import { findingLines, tally } from '../ui/findings.js'
import { GOOD } from '../ui/output.js'

export default class Validate extends CheckoutCommand {
  static override summary = 'Check the Compose files and the definition for mistakes.'
  static override description =
    'Each finding has a rule, a severity, its place in the file and a fix. Exits 1 on an error; warnings alone exit 0. Works on a fresh checkout and without a daemon. In the folder of a plugin, it checks the package and the site that each definition would make.'
  static override examples = ['sitectl validate', 'sitectl validate --all', 'sitectl validate --json']
  static override flags = { all: Flags.boolean({ default: false, description: 'Show the advice on style in full.' }) }

  protected async execute(): Promise<Validation> {
    const { flags } = await this.parse(Validate)
    const result =
      !flags.context && isPluginFolder(process.cwd())
        ? await validatePlugin(process.cwd(), validate, this.invocation.signal)
        : await validate(await this.openCheckout(flags.context))
    const { findings, notes } = result
    for (const note of notes) this.invocation.progress.note(note)
    this.invocation.show(findingLines(findings, flags))
    const shown = findings.filter(({ kind }) => flags.all || kind !== 'style')
    if (findings.some(({ severity }) => severity === 'error')) {
      throw new SitectlError(`Found ${tally(shown)}.`, { code: 'ValidationFailed', result })
    }
    const clean = notes.length > 0 ? 'No problems found in what could be checked.' : 'No problems found.'
    this.invocation.show([[GOOD, ' ', shown.length > 0 ? `No errors; ${tally(shown)}.` : clean]])
    return result
  }
}
