/** A Compose command line, split where its verb stands. */
export interface ComposeArguments {
  /** The global flags with their values, as typed. */
  flags: string[]
  verb: string | undefined
  rest: string[]
}

const TAKES_VALUE = /^(-f|-p|--(file|project-name|project-directory|env-file|profile|progress|ansi|parallel|workdir))$/

export function splitArguments(args: string[]): ComposeArguments {
  const at = args.findIndex((word, index) => !word.startsWith('-') && !TAKES_VALUE.test(args[index - 1] ?? ''))
  return at === -1
    ? { flags: args, verb: undefined, rest: [] }
    : { flags: args.slice(0, at), verb: args[at], rest: args.slice(at + 1) }
}

/** The values of a global flag, in any of its spellings: `--file a`, `--file=a`, `-f a` and `-fa`. An empty one is none. */
export function flagValues(flags: string[], long: string, short?: string): string[] {
  const values = flags.flatMap((word, index) => {
    if (word === long || word === short) return flags.slice(index + 1, index + 2)
    if (word.startsWith(`${long}=`)) return [word.slice(long.length + 1)]
    return short && word.startsWith(short) ? [word.slice(short.length).replace(/^=/, '')] : []
  })
  return values.filter((value) => value !== '')
}

/** Whether a switch is on among these words, alone or in a group such as `-dV`. The last mention counts. */
export function hasSwitch(words: string[], long: string, letter?: string): boolean {
  const mentions = words.flatMap((word) => {
    const [name = '', value = 'true'] = word.split('=')
    const group = /^-([a-zA-Z]+)\d*$/.exec(name)?.[1] ?? ''
    if (name === long || (letter && name.endsWith(letter) && group)) return [/^(1|t|true)$/i.test(value)]
    return letter && group.includes(letter) ? [true] : []
  })
  return mentions.at(-1) ?? false
}
