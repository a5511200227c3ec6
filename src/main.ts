import { runCompose } from './cli/compose.js'
import { startEarlyCalls } from './cli/early-calls.js'
import { route } from './cli/route.js'

/** Pass-through and a plain up are typed all day, so they run without oclif, which takes longer to load than they do. */
export async function main(argv: string[]): Promise<void> {
  const chosen = route(argv)
  if (chosen.kind !== 'oclif') return runCompose(chosen)
  const early = await startEarlyCalls(chosen.argv)
  const { runOclif } = await import('./cli/oclif.js')
  await runOclif(chosen.argv, early)
  early?.headStart?.discard()
}
