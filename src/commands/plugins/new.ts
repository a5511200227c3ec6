import { relative } from 'node:path'
import { Args, Flags } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { commandText } from '../../lib/text.js'
import { scaffoldPlugin } from '../../workflows/create/scaffold.js'

export default class New extends BaseCommand {
  static override summary = 'Start a plugin of your own from a small one that works.'
  static override examples = ['sitectl plugins new wiki']
  static override args = {
    name: Args.string({ required: true, ignoreStdin: true, description: 'Lower-case letters, digits and "-".' }),
  }
  static override flags = {
    path: Flags.string({ description: 'The folder to make. The default is ./NAME.', helpValue: 'DIR' }),
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(New)
    const { name } = args
    const dir = scaffoldPlugin(
      name,
      flags.path ?? name,
      this.config.commandIDs.map((id) => id.replace(/:.*/, '')),
    )
    this.invocation.show([
      `Made the plugin ${name} in ${dir}. Try it:`,
      `  ${commandText(['sitectl', 'plugins', 'link', `./${relative('.', dir)}`])}`,
      `  sitectl create ${name} --path my-${name}`,
    ])
    return { name, dir }
  }
}
