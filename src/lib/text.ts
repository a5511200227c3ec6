import { stripVTControlCharacters } from 'node:util'
import { join } from 'shlex'

/** A string is for `sh`; a list of words runs with no shell. */
export type Command = string | string[]

/** The command as it could be pasted into a shell. */
export function commandText(command: Command): string {
  return typeof command === 'string' ? command : join(command)
}

/** Keeps file names and log lines from steering the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '')
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== '')
}

/** "a, b, c and 4 more" */
export function abridge(items: string[], most = 5, separator = ', '): string {
  if (items.length <= most + 1) return items.join(separator)
  return `${items.slice(0, most).join(separator)} and ${items.length - most} more`
}

/** Whether a variable, build arg or file of this name is likely to hold a secret. */
export function soundsSecret(name: string): boolean {
  return /pass|pwd|secret|token|salt|key|credential|auth(?!or)|private|licen[cs]e/i.test(name)
}

/** JSON that is also YAML: YAML forbids some characters that JSON allows, and breaks lines at others. */
export function yamlJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}
