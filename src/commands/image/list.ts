import { basename } from 'node:path'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { type ImageList, listImages } from '../../inspect/images/list-images.js'
import { withSiteFiles } from '../../site/listed-files.js'
import { imageTable, staleWarning } from '../../ui/images.js'

export default class ImageListCommand extends CheckoutCommand {
  static override summary = "Show each service's default, override and effective image and build args."
  static override description = 'Covers all profiles. Build args that look like secrets are shown as ***.'
  static override examples = ['sitectl image list', 'sitectl image list --json']

  protected async execute(): Promise<ImageList> {
    const { flags } = await this.parse(ImageListCommand)
    const { progress } = this.invocation
    const list = await listImages(await withSiteFiles(await this.openCheckout(flags.context)))
    this.invocation.show(imageTable(list))
    if (list.ignored) progress.warn(`COMPOSE_FILE leaves out ${basename(list.file)}, so its values have no effect.`)
    if (list.stale.length > 0) progress.warn(staleWarning(list.stale))
    if (!list.interpolated) progress.note('Variables are shown as typed, because some have no value yet.')
    return list
  }
}
