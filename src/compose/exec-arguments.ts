import { isatty } from 'node:tty'

export interface ExecOptions {
  /** Whether the program may get the user's terminal. */
  terminal: boolean
  variables?: NodeJS.ProcessEnv
}

/** The arguments of a `compose exec`. Left to itself, Compose asks for a terminal even when the input is piped. */
export function execArguments(service: string, words: string[], { terminal, variables = {} }: ExecOptions): string[] {
  const hasTerminal = terminal && isatty(0) && isatty(1)
  const settings = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : ['-e', `${name}=${value}`],
  )
  return ['exec', ...(hasTerminal ? [] : ['-T']), ...settings, '--', service, ...words]
}
