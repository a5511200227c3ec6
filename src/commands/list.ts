import { BaseCommand } from '../cli/base-command.js'
import { listSites, type SiteList } from '../inspect/sites.js'
import { siteLines } from '../ui/sites.js'

export default class List extends BaseCommand {
  static override summary = 'List every known site with its folder, plugin and state.'
  static override description =
    'A site is known once it has a context or has been reconciled. The current context has a *, and a folder that no longer exists is marked as gone.'
  static override examples = ['sitectl list', 'sitectl list --json']

  protected async execute(): Promise<SiteList> {
    await this.parse(List)
    const list = await listSites(this.invocation.signal)
    for (const note of list.notes) this.invocation.progress.warn(note)
    this.invocation.show(siteLines(list.sites))
    return list
  }
}
