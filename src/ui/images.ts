import { labelOf, type Target } from '../compose/local-settings/images.js'
import type { ImageList, Values } from '../inspect/images/list-images.js'
import type { Change } from '../inspect/images/values.js'
import { unique } from '../lib/lists.js'
import { commandText } from '../lib/text.js'
import type { Dialogue } from '../workflows/images/edit.js'
import { type Line, paint, type Span } from './output.js'
import type { Progress } from './progress.js'
import { type Consent, requireConsent } from './prompts.js'
import { tableLines } from './table.js'

export function dialogueOf(progress: Progress, consent: Consent): Dialogue {
  return {
    note: (message) => progress.note(message),
    warn: (message) => progress.warn(message),
    consent: (question) => requireConsent(question, consent),
  }
}

export function changeLines(changes: Change[], managed: boolean): Line[] {
  if (changes.length === 0) return []
  // Only reconcile notices a changed build arg; Compose itself keeps the old image.
  const flags = !managed && changes.some(({ arg }) => arg !== undefined) ? ' --build' : ''
  // A plain up may pass over a profile's service.
  const named = changes.some(({ profiles }) => profiles) ? unique(changes.map(({ service }) => service)) : []
  return [
    ...changes.map(({ service, arg, from, to }) => [`  ${service} ${arg ?? 'image'}: `, cell(from), ' → ', cell(to)]),
    `Apply it with: ${commandText(['sitectl', 'up', ...named])}${flags}`,
  ]
}

export function imageTable({ services }: ImageList): Line[] {
  const row = (service: string, setting: string, values: Values): Span[] => [
    service,
    setting,
    ...[values.default, values.override, values.effective].map(cell),
  ]
  return tableLines(
    ['SERVICE', 'SETTING', 'DEFAULT', 'OVERRIDE', 'EFFECTIVE'],
    services.flatMap(({ name, built, image, buildArgs }) => [
      row(name, built ? 'image (built)' : 'image', image),
      ...Object.entries(buildArgs).map(([arg, values]) => row(name, arg, values)),
    ]),
  )
}

export function staleWarning(stale: Target[]): string {
  const services = unique(stale.map(({ service }) => service)).join(' ')
  return `The override of ${stale.map(labelOf).join(', ')} is for a service that is gone, or is no longer built. Remove it with: sitectl image clear ${services}`
}

/** Quotes show an empty value, and keep one with line ends on its row. */
function cell(value: string | null): Span {
  if (value === null) return paint('dim', '-')
  return value === '' || /\p{Cc}/u.test(value) ? JSON.stringify(value) : value
}
