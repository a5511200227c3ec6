import { closest } from 'fastest-levenshtein'
import { usageError } from '../../lib/errors.js'
import type { CreateDefinition } from '../../plugins/schema.js'

export type Values = Record<string, string>

/** The values of `--set KEY=VALUE`. An error never repeats a value, which may be a password. */
export function parseSettings(settings: string[], { name, options = [] }: CreateDefinition): Values {
  const keys = options.map(({ key }) => key)
  const known = keys.length > 0 ? `Its options are: ${keys.join(', ')}` : 'It has no options.'
  const pairs = settings.map((setting) => {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? []
    if (!key) throw usageError('--set takes KEY=VALUE.', known)
    if (keys.includes(key)) return [key, value]
    const hint = keys.length > 1 ? [`Did you mean ${closest(key.slice(0, 100), keys)}?`] : []
    throw usageError(`The definition "${name}" has no option ${key}.`, ...hint, known)
  })
  return Object.fromEntries(pairs)
}

export function checkAnswered({ options = [] }: CreateDefinition, values: Values): void {
  const open = options.filter((option) => option.default === undefined && !Object.hasOwn(values, option.key))
  if (open.length === 0) return
  throw usageError(
    `${open.map(({ key }) => key).join(', ')} ${open.length > 1 ? 'need values' : 'needs a value'}.`,
    ...open.map(({ key, description }) => `Add --set ${key}=VALUE${description ? ` (${description})` : ''}`),
  )
}

export function defaultsOf({ options = [] }: CreateDefinition): Values {
  return Object.fromEntries(
    options.flatMap((option) => (option.default === undefined ? [] : [[option.key, String(option.default)]])),
  )
}
