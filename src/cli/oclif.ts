import { Config, flush, type Interfaces, run, settings } from '@oclif/core'
import { normalizeArgv } from '@oclif/core/help'
import { messageOf } from '../lib/errors.js'
import { packageRoot } from '../lib/package-root.js'
import { isOwnName, type TypedCommand } from './added-command.js'
import { Invocation } from './invocation.js'
import { handleOutputErrors } from './output-errors.js'

/** oclif hands its options on to the command. */
export interface OclifOptions extends Interfaces.Options {
  /** The command as it was typed, before `--context` was moved behind it. */
  typed?: TypedCommand
}

export async function runOclif(routed: string[], typed: TypedCommand | undefined): Promise<void> {
  const argv = typed && !isOwnName(typed.name) ? routed : withLongHelp(routed)
  const invocation = new Invocation(argv.includes('--json'))
  handleOutputErrors()
  // Otherwise oclif loads TypeScript whenever NODE_ENV is "test" or "development".
  settings.enableAutoTranspile = false
  try {
    // sitectl's own commands load no plugin's code, so none can slow or break them.
    const options: OclifOptions = { root: packageRoot(), userPlugins: false, devPlugins: false, typed }
    let config = await Config.load(options)
    if (needsPlugins(argv)) {
      const { addPluginCommands } = await import('./plugin-commands.js')
      await addPluginCommands(config, argv[0] === 'help' ? argv[1] : argv[0], invocation.progress.warn)
      // Only a reload takes in their commands.
      config = await Config.load(config)
    }
    await runTyped(config, argv, typed).catch(async (error: unknown) => {
      if (!/^command .* not found/is.test(messageOf(error))) throw error
      throw await (await import('./unknown-command.js')).unknownCommandError(config, argv)
    })
    if (!process.stdout.errored) await flush()
  } catch (error) {
    // oclif's own commands end this way once they have shown their help.
    if (error instanceof Error && 'code' in error && error.code === 'EEXIT') return
    await invocation.run(() => Promise.reject(error))
  }
}

/** oclif's `run` would take a --help from among the arguments of a `PassThroughCommand`. */
async function runTyped(config: Config, argv: string[], typed: TypedCommand | undefined): Promise<unknown> {
  const [id = '', ...args] = typed ? normalizeArgv(config, [typed.name, ...typed.args]) : []
  const command = config.findCommand(id)
  if (!command?.passesThrough) return run(argv, config)
  await config.runHook('init', { argv: args, id })
  return config.runCommand(id, args, command)
}

function needsPlugins([first = '', second]: string[]): boolean {
  if (first === 'help') return second === undefined || !isOwnName(second)
  return first.startsWith('autocomplete') || !(first === '--version' || isOwnName(first))
}

/** None of sitectl's own commands has another use for -h. */
function withLongHelp(argv: string[]): string[] {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  return argv.map((word, index) => (word === '-h' && index < end ? '--help' : word))
}
