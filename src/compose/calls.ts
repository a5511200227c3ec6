import { splitArguments } from '../compose/arguments.js'
import type { Command } from '../lib/text.js'

/** A call of Compose that can be seen in a definition's command. What a script calls cannot. */
export interface ComposeCall {
  /** The command's position in its list. */
  index: number
  throughSitectl: boolean
  /** It has files, a name or variables of its own, so its model need not be the checkout's. */
  ownContext: boolean
  verb: string
  args: string[]
}

const CHANGES_CONTEXT = /^(-f|-p|--(file|project-name|project-directory|env-file|compatibility))/
const CHANGES_SHELL = /^(cd|\.|source|[A-Za-z_]\w*=.*)$/

export function composeCalls(commands: Command[] = []): ComposeCall[] {
  return commands.flatMap((command, index) => {
    let shellChanged = false
    return simpleCommands(command).flatMap((words) => {
      const at = words.findIndex((word, position) => isCompose(word, words[position - 1]))
      shellChanged ||= (at === -1 ? words.slice(0, 2) : words.slice(0, at)).some((word) => CHANGES_SHELL.test(word))
      if (at === -1) return []
      const { flags, verb, rest } = splitArguments(words.slice(at + 1))
      if (verb === undefined) return []
      const ownContext = shellChanged || flags.some((word) => CHANGES_CONTEXT.test(word))
      return [{ index, throughSitectl: words[at - 1] === 'sitectl', ownContext, verb, args: rest }]
    })
  })
}

function isCompose(word: string, previous = ''): boolean {
  return word === 'docker-compose' || (word === 'compose' && /(^|\/)(docker|sitectl)$/.test(previous))
}

/** A quoted string stays one word, quotes included, and so never passes for a program, a flag or a service. */
function simpleCommands(command: Command): string[][] {
  if (typeof command !== 'string') return [command]
  const parts = command.replaceAll('\\\n', ' ').match(/(?:"[^"]*"|'[^']*'|[^;&|\n])+/g) ?? []
  return parts.map((part) => part.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).filter(([first]) => !first?.startsWith('#'))
}
