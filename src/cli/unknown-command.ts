import type { Config } from '@oclif/core'
import { distance } from 'fastest-levenshtein'
import { SitectlError, usageError } from '../lib/errors.js'
import { executableCandidates } from '../plugins/candidates.js'
import { installCommand } from '../plugins/find.js'
import { likelyName } from '../plugins/plugin.js'
import { type ChosenSite, chooseSite } from './choose-site.js'
import { takeOption } from './route.js'

/** The error for words that name no command, with the likeliest way out. */
export async function unknownCommandError(config: Config, argv: string[]): Promise<SitectlError> {
  const { values, rest } = takeOption(argv, '--context')
  const words = rest.slice(rest[0] === 'help' ? 1 : 0).filter((word) => word !== '--json' && word !== '--help')
  const [first = ''] = words
  const { choice, site, error }: ChosenSite = config.findTopic(first) ? {} : await chooseSite(values.at(-1))
  if (site?.plugin === first && !site.pluginDir) {
    return new SitectlError(`The commands of this site's plugin, ${first}, need the plugin itself.`, {
      code: 'PluginNotFound',
      advice: [`Install it: ${installCommand(site.locked ?? { name: first })}`],
    })
  }
  const known = config.getPluginsList().flatMap(({ commands }) => commands.filter(({ hidden }) => !hidden))
  const names = [
    ...known.map(({ id }) => id.replaceAll(':', ' ')),
    ...Object.keys(site?.definition.commands ?? {}),
    ...executableCandidates().map(likelyName),
  ]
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
  // The command may well be in the file that cannot be read.
  if (error && !guess) return error
  return usageError(
    `"${words.slice(0, config.findTopic(first) ? 2 : 1).join(' ')}" is not a sitectl command.`,
    ...(error ? [`This site's own commands cannot be read: ${error.message}`] : []),
    ...(choice?.kind === 'remote' ? ["A site's own commands work only on a local checkout."] : []),
    ...(guess ? [`Did you mean: sitectl ${guess}`] : []),
    'See all commands: sitectl --help',
  )
}
