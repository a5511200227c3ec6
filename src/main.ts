import { runAddedCommand, splitCommand } from './cli/added-command.js'
import { runCompose } from './cli/compose.js'
import { route } from './cli/route.js'

/** Pass-through and a plain up are typed all day, so they run without oclif, which takes longer to load than they do. */
export async function main(argv: string[]): Promise<void> {
  const chosen = route(argv)
  if (chosen.kind !== 'oclif') return runCompose(chosen)
  if (await runAddedCommand(argv)) return
  const { runOclif } = await import('./cli/oclif.js')
  await runOclif(chosen.argv, splitCommand(argv))
}
