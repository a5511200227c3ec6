import { Args } from '@oclif/core'
import { BaseCommand } from '../cli/base-command.js'
import { removalFlags, runRemoval } from '../cli/removal-command.js'
import { remove } from '../workflows/remove.js'

export default class Remove extends BaseCommand {
  static override summary = "Delete a site's containers, data and built images, and forget it."
  static override description =
    'It does what compose clean does, and also removes the built images, the context and the record. It works when the folder is gone, and never deletes the folder. It lists what will go, asks for a typed phrase, and saves a snapshot first.'
  static override examples = ['sitectl remove review --dry-run', 'sitectl remove ../review --yes']
  static override args = {
    name: Args.string({
      required: true,
      ignoreStdin: true,
      description: "A name that list shows, or the site's folder.",
    }),
  }
  static override flags = removalFlags

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Remove)
    return runRemoval(this.invocation, flags, (options) => remove(args.name, options))
  }
}
