import { basename } from 'node:path'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { yesFlag } from '../../cli/flags.js'
import { imageFlags } from '../../cli/image-flags.js'
import { isManaged } from '../../state/checkout.js'
import { changeLines, dialogueOf } from '../../ui/images.js'
import { GOOD } from '../../ui/output.js'
import { parseRequests } from '../../workflows/images/requests.js'
import { type SetOutcome, setImages } from '../../workflows/images/set-images.js'

export default class ImageSet extends CheckoutCommand {
  static override summary = "Override a service's image, tag or build args in this checkout."
  static override description =
    "Adds the values to the end of Compose's override file, and leaves the rest of it as it is. Each flag can be repeated; if one is wrong, nothing is written. The next up applies the change."
  static override examples = [
    'sitectl image set --tag db=11.4',
    'sitectl image set --image cache=localhost:5000/valkey:8',
    'sitectl image set --tag web=8.4-apache --build-arg web.WITH_XDEBUG=1',
  ]
  static override flags = {
    ...imageFlags,
    yes: yesFlag,
  }

  protected async execute(): Promise<SetOutcome> {
    const { flags } = await this.parse(ImageSet)
    const requests = parseRequests(flags)
    const { progress, signal } = this.invocation
    const checkout = await this.openCheckout(flags.context)
    const outcome = await setImages(checkout, requests, dialogueOf(progress, { yes: flags.yes, signal }))
    const effect = outcome.changes.length > 0 ? '' : '; the effective values are as before'
    this.invocation.show([
      [GOOD, ` Set in ${basename(outcome.file)}${effect}`],
      ...changeLines(outcome.changes, isManaged(checkout)),
    ])
    return outcome
  }
}
