import { Flags } from '@oclif/core'
import { BaseCommand } from '../cli/base-command.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import { type StopOutcome, stopAll } from '../workflows/stop-all.js'

export default class Stop extends BaseCommand {
  static override summary = 'Stop this site, or with --all every known site.'
  static override description =
    'Without --all it is the same as compose stop. With it, all sites stop at once, also those whose folder is gone, and each service before those that it depends on. Remote contexts are left alone.'
  static override examples = ['sitectl stop', 'sitectl stop --all']
  static override flags = { all: Flags.boolean({ required: true, description: 'Stop every site that list shows.' }) }

  protected async execute(): Promise<StopOutcome> {
    await this.parse(Stop)
    const outcome = await stopAll(this.invocation.progress, this.invocation.signal)
    const { stopped, remote } = outcome
    this.invocation.show([
      stopped.length > 0 ? `Stopped ${unique(stopped.map(({ name }) => name)).join(', ')}.` : 'No site is running.',
      ...(remote.length > 0 ? [`Remote, and left alone: ${abridge(remote)}`] : []),
    ])
    return outcome
  }
}
