import { runAddedCommand, splitCommand, type TypedCommand } from './cli/added-command.js'
import { runCompose } from './cli/compose.js'
import { route } from './cli/route.js'

/** Runs what is typed all day, without oclif, which takes longer to load than they do. Returns what is left to oclif. */
export async function main(argv: string[]): Promise<{ argv: string[]; typed: TypedCommand | undefined } | undefined> {
  const chosen = route(argv)
  if (chosen.kind !== 'oclif') await runCompose(chosen)
  else if (!(await runAddedCommand(argv))) return { argv: chosen.argv, typed: splitCommand(argv) }
  return undefined
}
