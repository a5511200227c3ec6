import type { Config } from '@oclif/core'
import { distance } from 'fastest-levenshtein'
import { type SitectlError, usageError } from '../lib/errors.js'

/** What people type out of habit, leaving out "compose". */
const COMPOSE_VERBS = ['down', 'ps', 'logs', 'exec', 'run', 'build', 'start', 'stop', 'restart', 'pull']

export function unknownCommandError(config: Config, argv: string[]): SitectlError {
  const words = argv.slice(argv[0] === 'help' ? 1 : 0).filter((word) => word !== '--json' && word !== '--help')
  const known = config.getPluginsList().flatMap(({ commands }) => commands.filter(({ hidden }) => !hidden))
  const names = [...known.map(({ id }) => id.replaceAll(':', ' ')), ...COMPOSE_VERBS.map((verb) => `compose ${verb}`)]
  const typed = (name: string): string => words.slice(0, name.split(' ').length).join(' ')
  // oclif takes an argument that a command does not expect for part of the command's name.
  const command = names.find((name) => name === typed(name) && !names.some((each) => each.startsWith(`${name} `)))
  const extra = command && words[command.split(' ').length]
  if (extra) return usageError(`sitectl ${command} takes no argument, but got "${extra}".`)
  // A bare topic is no guess at one of its commands.
  const guesses = names.filter((name) => name !== typed(name))
  const gap = (name: string): number => distance(typed(name), name) / name.length
  const guess =
    names.find((name) => name.endsWith(` ${words[0]}`)) ??
    guesses.sort((a, b) => gap(a) - gap(b)).find((name) => gap(name) <= 0.5)
  return usageError(
    `"${words.slice(0, 2).join(' ')}" is not a sitectl command.`,
    ...(guess ? [`Did you mean: sitectl ${guess}`] : []),
    'See all commands: sitectl --help',
  )
}
