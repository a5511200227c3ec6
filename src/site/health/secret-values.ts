import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { composeSettings } from '../../compose/files.js'
import type { Model } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { linesOf, soundsSecret } from '../../lib/text.js'
import type { Site } from '../site.js'

const SHORTEST = 4
const LARGEST_FILE = 64 * 1024

/** Returns a function that masks the site's secrets in a text, since services do log their passwords. */
export function secretMask({ checkout, definition }: Site, model: Model): (text: string) => string {
  const sources = Object.values(model.secrets ?? {})
  const generated = (definition.init_artifacts ?? []).filter(({ value_from }) => value_from === 'RandomSecret')
  const files = [
    ...sources.flatMap(({ file }) => file ?? []),
    ...generated.map(({ path }) => resolve(checkout.dir, path)),
  ]
  const variables = Object.values(model.services).flatMap((service) => Object.entries(service.environment ?? {}))
  const settings = composeSettings(checkout)
  const values = [
    ...files.map(readIfAllowed),
    ...sources.map(({ environment = '' }) => settings[environment] ?? ''),
    ...variables.flatMap(([name, value]) => (soundsSecret(name) && !name.endsWith('_FILE') && value ? [value] : [])),
  ]
  const secrets = unique(values.flatMap(linesOf).map((line) => line.trim()))
    .filter((secret) => secret.length >= SHORTEST && !/^(true|false)$/i.test(secret))
    .sort((a, b) => b.length - a.length)
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, '***'), text)
      .replace(/(:\/\/[^\s:/@]*:)[^\s@/]+@/g, '$1***@')
}

function readIfAllowed(file: string): string {
  try {
    const stats = statSync(file)
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(file, 'utf8') : ''
  } catch {
    return ''
  }
}
