import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { uninstallPlugin } from '../../plugins/manage.js'

export default class Uninstall extends BaseCommand {
  static override summary = 'Remove an installed or linked plugin. Sites that were made with it stay.'
  static override hiddenAliases = ['plugins:unlink', 'plugins:remove']
  static override args = {
    plugin: Args.string({
      required: true,
      ignoreStdin: true,
      description: "Its name, its package's name or its linked folder.",
    }),
  }

  protected async execute(): Promise<object> {
    const { args } = await this.parse(Uninstall)
    const { label } = await uninstallPlugin(args.plugin)
    this.invocation.show([`Removed ${label}.`])
    return { removed: label }
  }
}
