import { BaseCommand } from '../cli/base-command.js'
import { removalFlags, runRemoval } from '../cli/removal-command.js'
import { prune } from '../workflows/prune.js'

export default class Prune extends BaseCommand {
  static override summary = 'Remove the sites whose folder was deleted, replaced builds and old snapshots.'
  static override description =
    'Sites that were moved, or may be on an unplugged disk, stay. Snapshots go 30 days after their site was removed. Nothing is touched that sitectl has no record of. It lists what will go, asks for a typed phrase, and saves a snapshot of each site first.'
  static override examples = ['sitectl prune --dry-run', 'sitectl prune --yes']
  static override flags = removalFlags

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Prune)
    return runRemoval(this.invocation, flags, prune)
  }
}
