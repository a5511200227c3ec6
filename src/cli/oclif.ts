import { Config, flush, type Interfaces, run, settings } from '@oclif/core'
import { messageOf } from '../lib/errors.js'
import { packageRoot } from '../lib/package-root.js'
import type { Checkout } from '../state/checkout.js'
import { stateFolders } from '../state/folders.js'
import { Invocation } from './invocation.js'
import { handleOutputErrors } from './output-errors.js'
import { unknownCommandError } from './unknown-command.js'

/** oclif hands its options on to the command. */
export interface OclifOptions extends Interfaces.Options {
  early?: Checkout
}

export async function runOclif(argv: string[], early: Checkout | undefined): Promise<void> {
  const invocation = new Invocation(argv.includes('--json'))
  handleOutputErrors()
  // Otherwise oclif loads TypeScript whenever NODE_ENV is "test" or "development".
  settings.enableAutoTranspile = false
  // On macOS, oclif would choose another folder for installed plugins than the one that a plain up reads.
  process.env.SITECTL_DATA_DIR ||= stateFolders().data
  try {
    // sitectl's own commands load no plugin's code, so none can slow or break them.
    const options: OclifOptions = { root: packageRoot(), userPlugins: false, devPlugins: false, early }
    const config = await Config.load(options)
    if (!isOwnCommand(config, argv)) {
      const { addPluginCommands } = await import('./plugin-commands.js')
      await addPluginCommands(config, argv[0] === 'help' ? argv[1] : argv[0], invocation.progress.warn)
    }
    await run(argv, config).catch((error: unknown) => {
      throw /^command .* not found/is.test(messageOf(error)) ? unknownCommandError(config, argv) : error
    })
    if (!process.stdout.errored) await flush()
  } catch (error) {
    // oclif's own commands end this way once they have shown their help.
    if (error instanceof Error && 'code' in error && error.code === 'EEXIT') return
    await invocation.run(() => Promise.reject(error))
  }
}

function isOwnCommand(config: Config, [first, second]: string[]): boolean {
  if (first === '--version') return true
  const own = config.plugins.get(config.name)?.commandIDs ?? []
  return second !== 'inspect' && own.some((id) => id.split(':')[0] === first)
}
