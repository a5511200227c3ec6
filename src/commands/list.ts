import { Flags } from '@oclif/core'
import { BaseCommand } from '../cli/base-command.js'
import { listSites, type SiteList } from '../inspect/sites.js'
import { siteLines } from '../ui/sites.js'

export default class List extends BaseCommand {
  static override summary = 'List every known site with its state, plugin, folder and URL.'
  static override description =
    'A site is known once it has a context or has been reconciled. The current context has a *, and a folder that no longer exists is marked as gone.'
  static override examples = ['sitectl list', 'sitectl list --size', 'sitectl list --json']
  static override flags = {
    size: Flags.boolean({ default: false, description: 'Add the disk use of data, built images and snapshots.' }),
  }

  protected async execute(): Promise<SiteList> {
    const { flags } = await this.parse(List)
    const list = await listSites({ withSizes: flags.size, signal: this.invocation.signal })
    for (const note of list.notes) this.invocation.progress.warn(note)
    this.invocation.show(siteLines(list.sites))
    return list
  }
}
