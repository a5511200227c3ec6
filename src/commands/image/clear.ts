import { basename } from 'node:path'
import { Args } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { yesFlag } from '../../cli/flags.js'
import { labelOf } from '../../compose/local-settings/images.js'
import { isManaged } from '../../state/checkout.js'
import { changeLines, dialogueOf } from '../../ui/images.js'
import { GOOD } from '../../ui/output.js'
import { type ClearOutcome, clearImages } from '../../workflows/images/clear-images.js'

export default class ImageClear extends CheckoutCommand {
  static override summary = 'Remove image and build arg overrides.'
  static override description =
    'Takes back what image set wrote. Only if there is nothing of that kind, it removes the image and build.args keys that were written by hand.'
  static override examples = ['sitectl image clear', 'sitectl image clear web db']
  static override strict = false
  static override args = {
    service: Args.string({
      description: 'The services to clear. Without any, all that image set changed.',
      ignoreStdin: true,
    }),
  }
  static override flags = { yes: yesFlag }

  protected async execute(): Promise<ClearOutcome> {
    const { argv, flags } = await this.parse(ImageClear)
    const { progress, signal } = this.invocation
    const checkout = await this.openCheckout(flags.context)
    const outcome = await clearImages(checkout, argv.map(String), dialogueOf(progress, { yes: flags.yes, signal }))
    const { cleared, deleted, changes, remaining } = outcome
    const name = basename(outcome.file)
    const where = deleted ? `; ${name} held nothing else and was deleted` : ` in ${name}`
    this.invocation.show([
      cleared.length > 0 ? [GOOD, ` Cleared ${cleared.join(', ')}${where}`] : 'There is nothing to clear.',
      ...changeLines(changes, isManaged(checkout)),
    ])
    if (remaining.length > 0) {
      progress.warn(
        `${name} still holds values written by hand for ${remaining.map(labelOf).join(', ')}. Another clear removes them, unless they come from an anchor.`,
      )
    }
    return outcome
  }
}
