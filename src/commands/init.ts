import { resolve } from 'node:path'
import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { dryRunFlag, yesFlag } from '../cli/flags.js'
import { localCheckout } from '../cli/local-checkout.js'
import { checkoutAt, chooseCheckout } from '../state/checkout.js'
import { adviceLine } from '../ui/advice.js'
import { GOOD, type Line, paint, tell } from '../ui/output.js'
import { requireConsent } from '../ui/prompts.js'
import { adopt, prepareAdoption } from '../workflows/adopt/adopt.js'

export default class Init extends CheckoutCommand {
  static override summary = 'Adopt an existing Compose project by proposing a sitectl.yaml for it.'
  static override description =
    'Finds the Compose file, examples to copy, passwords to generate, volumes, built images, services that may exit and set-up commands. It shows the proposal and asks, has git ignore what will be generated, and lists what is left to you.'
  static override examples = ['sitectl init', 'sitectl init --yes', 'sitectl init --file docker/stack.yml']
  static override flags = {
    file: Flags.string({
      char: 'f',
      description: 'Use this Compose file. Repeat it for several.',
      helpValue: 'FILE',
      multiple: true,
      multipleNonGreedy: true,
    }),
    yes: yesFlag,
    'dry-run': dryRunFlag,
  }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Init)
    const { signal } = this.invocation
    const choice = await chooseCheckout(flags.context, { useCurrent: false })
    // The Compose file may be in a subfolder, or have another name.
    const checkout = choice.kind === 'none' ? { ...checkoutAt(process.cwd()), signal } : localCheckout(choice, signal)
    const adoption = await prepareAdoption(
      checkout,
      (flags.file ?? []).map((path) => resolve(path)),
    )
    const { file, text, todo, notes, gitignore, dockerignore } = adoption
    const additions = [{ file: '.gitignore', lines: gitignore }, ...dockerignore].filter(
      ({ lines }) => lines.length > 0,
    )
    const proposal: Line[] = [
      paint('bold', `${file}:`),
      '',
      text,
      ...additions.map((each) => `To be added to ${each.file}: ${each.lines.join(', ')}`),
      ...notes.map((note) => paint('dim', `Note: ${note}`)),
      ...(additions.length + notes.length > 0 ? [''] : []),
    ]
    if (flags['dry-run']) this.invocation.show(proposal)
    else {
      tell(proposal)
      await requireConsent('Write this?', { yes: flags.yes, signal })
      adopt(checkout, adoption)
      this.invocation.show(
        todo.length === 0
          ? [[GOOD, ` Wrote ${file}. Start the site with: sitectl up`]]
          : [
              [GOOD, ` Wrote ${file}. Left to you:`],
              ...todo.map(adviceLine),
              'sitectl validate shows what remains; sitectl up makes the files and starts the services.',
            ],
      )
    }
    return { ...adoption, written: !flags['dry-run'] }
  }
}
