import { expandVariables } from '../../lib/variables.js'
import type { ComposeProject } from '../project.js'
import { Doubt } from './inputs.js'

// Only Compose knows what a variable holds. These answer for the plain cases, and throw for all others.

const PLAIN_VARIABLE = /\$[a-z_]\w*|\$\{[a-z_]\w*(:?[-?][^${}]*)?\}/gi

/** A path from a Compose file, with its variables filled in. */
export function certainPath(project: ComposeProject, envTexts: string[], typed: string): string {
  // Compose sets the project's name itself.
  if (typed.replace(PLAIN_VARIABLE, '').includes('$') || typed.includes('COMPOSE_'))
    throw new Doubt('a path is not plain')
  return expandVariables(typed, (name) => certainValue(project, envTexts, name))
}

/** It is set in the shell, or nowhere, or by one plain line of the project's env file. */
export function certainValue({ env, settings }: ComposeProject, envTexts: string[], name: string): string | undefined {
  if (env[name] !== undefined) return env[name]
  const setsIt = new RegExp(`(?<![\\w$]|\\$\\{)${name}(?!\\w)`)
  const lines = envTexts
    .flatMap((text) => text.split(/\r?\n/))
    .filter((line) => setsIt.test(line) && !/^\s*#[^"']*$/.test(line))
  const value = settings[name]
  if (lines.length === 0 && value === undefined) return undefined
  const plain = ['', '"', "'"].map((quote) => `${name}=${quote}${value}${quote}`)
  if (lines.length === 1 && plain.includes(lines[0] ?? '') && /^[\w./:,-]*$/.test(value ?? '?')) return value
  throw new Doubt(`the value of ${name} is not plain`)
}
