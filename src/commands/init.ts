import { CheckoutCommand } from '../cli/checkout-command.js'
import { dryRunFlag, yesFlag } from '../cli/flags.js'
import { localCheckout } from '../cli/local-checkout.js'
import { checkoutAt, chooseCheckout } from '../state/checkout.js'
import { GOOD, type Line, paint, tell } from '../ui/output.js'
import { requireConsent } from '../ui/prompts.js'
import { adopt, prepareAdoption } from '../workflows/adopt/adopt.js'

export default class Init extends CheckoutCommand {
  static override summary = 'Adopt an existing Compose project by proposing a sitectl.yaml for it.'
  static override description =
    'Finds env files that have an example, missing passwords, volumes, built images and likely one-shots. It shows the proposal and asks, and has git ignore what will be generated.'
  static override examples = ['sitectl init', 'sitectl init --yes']
  static override flags = { yes: yesFlag, 'dry-run': dryRunFlag }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Init)
    const { signal } = this.invocation
    const choice = await chooseCheckout(flags.context, { useCurrent: false })
    // The Compose file may be named only in .env.example, which the survey reads.
    const checkout = choice.kind === 'none' ? { ...checkoutAt(process.cwd()), signal } : localCheckout(choice, signal)
    const adoption = await prepareAdoption(checkout)
    const { file, text, gitignore, dockerignore } = adoption
    const additions = [{ file: '.gitignore', lines: gitignore }, ...dockerignore].filter(
      ({ lines }) => lines.length > 0,
    )
    const proposal: Line[] = [
      paint('bold', `${file}:`),
      '',
      text,
      ...additions.map((each) => `To be added to ${each.file}: ${each.lines.join(', ')}`),
      ...(additions.length > 0 ? [''] : []),
    ]
    if (flags['dry-run']) this.invocation.show(proposal)
    else {
      tell(proposal)
      await requireConsent('Write this?', { yes: flags.yes, signal })
      adopt(checkout, adoption)
      const next = adoption.todo.length > 0 ? 'See to what is left to you above, then start' : 'Start'
      this.invocation.show([[GOOD, ` Wrote ${file}. ${next} the site with: sitectl compose up`]])
    }
    return { ...adoption, written: !flags['dry-run'] }
  }
}
