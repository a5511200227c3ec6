import { stripVTControlCharacters } from 'node:util'
import { join } from 'shlex'

const SECRET_PARTS =
  /pass|pwd|secret|token|salt|pepper|key|credential|auth|private|licen[cs]e|webhook|bearer|hmac|mnemonic/i
/** Too short to look for inside other words. */
const SECRET_WORDS = /(?<![a-z])((root|admin|bind|db|user)?pw|psk|pat|pin|jwt|dsn|creds?|cookie)(?![a-z])/i
/** These only happen to contain a secret part. */
const HARMLESS_WORDS =
  /^(old)?pwd$|(by|com)pass(?!w)|pass(enger|ive|through|port)|key(cloak|board|db|word|space|map|stone)|(val|mon|tur|hoc|hot|pub|public[_-]?)key|tokeniz|secretar|author(?!i[sz])|authe(lia|ntik)/gi
const SETTING_SUFFIX =
  /[_.-](file|path|dir|sock|host|port|user|username|name|enabled?|disabled?|required|ttl|timeout|lifetime|expiry|expiration|expires_in|length|size|method|type|mode|driver|provider|plugin|algorithm|domain|version)$|(auth|token)_ur[il]$/i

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

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

/** "a, b, c and 4 more" */
export function abridge(items: string[], most = 5, separator = ', '): string {
  if (items.length <= most + 1) return items.join(separator)
  return `${items.slice(0, most).join(separator)} and ${items.length - most} more`
}

/** Whether a variable, build arg or file of this name is likely to have to do with a secret. */
export function soundsSecret(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').replace(HARMLESS_WORDS, '_')
  return SECRET_PARTS.test(words) || SECRET_WORDS.test(words)
}

/** Whether a variable's value is likely to be the secret itself, unlike that of PASSWORD_FILE or TOKEN_TTL. */
export function holdsSecret(variable: string): boolean {
  return soundsSecret(variable) && !SETTING_SUFFIX.test(variable)
}

/** JSON that is also YAML: YAML forbids some characters that JSON allows, and breaks lines at others. */
export function yamlJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}
