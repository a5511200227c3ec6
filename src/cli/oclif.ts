import { Config, flush, run, settings } from '@oclif/core'
import { Invocation } from './invocation.js'

export async function runOclif(argv: string[], root: string): Promise<void> {
  // Otherwise oclif loads TypeScript whenever NODE_ENV is "test" or "development".
  settings.enableAutoTranspile = false
  try {
    await run(argv, await Config.load({ root }))
    await flush()
  } catch (error) {
    await new Invocation(argv.includes('--json')).run(() => Promise.reject(error))
  }
}
