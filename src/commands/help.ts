import { Args, Command, Flags } from '@oclif/core'
import { contextFlag } from '../cli/flags.js'
import { SitectlHelp } from '../cli/help.js'

// package.json names this as oclif's help class.
export { SitectlHelp }

export default class HelpCommand extends Command {
  static override summary = 'Show the help for sitectl or for a command.'
  static override strict = false
  static override args = { command: Args.string({ ignoreStdin: true, description: 'The command to explain.' }) }
  static override flags = {
    'nested-commands': Flags.boolean({ char: 'n', description: 'Also list the commands of each topic.' }),
    context: contextFlag,
  }

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(HelpCommand)
    const context = flags.context === undefined ? [] : [`--context=${flags.context}`]
    await new SitectlHelp(this.config, { all: flags['nested-commands'] }).showHelp([...argv.map(String), ...context])
  }
}
