import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../lib/package-root.js'
import { SHORT_VERBS, takeOption } from './route.js'

/** `sitectl [--context CONTEXT] NAME ARGS...` */
export interface TypedCommand {
  context: string | undefined
  name: string
  args: string[]
}

/** Runs a command that the site's definition or a Go plugin adds, without oclif. Resolves to whether there was one. */
export async function runAddedCommand(argv: string[]): Promise<boolean> {
  const typed = splitCommand(argv)
  if (!typed || isOwnName(typed.name)) return false
  return (await import('./run-added.js')).runAdded(typed)
}

export function splitCommand(argv: string[]): TypedCommand | undefined {
  const start = argv[0] === '--context' ? 2 : Number(argv[0]?.startsWith('--context=') ?? false)
  const [name, ...args] = argv.slice(start)
  if (!name || name.startsWith('-')) return undefined
  return { context: takeOption(argv.slice(0, start), '--context').values[0], name, args }
}

/** No definition or plugin can take these. oclif also accepts a colon between a topic and its command. */
export function isOwnName(name: string): boolean {
  const built = readdirSync(join(packageRoot(), 'dist/commands')).map((file) => file.replace(/\.js$/, ''))
  return [...built, ...SHORT_VERBS].includes(name.replace(/:.*/, ''))
}
