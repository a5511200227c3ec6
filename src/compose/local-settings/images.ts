import { isDeepStrictEqual } from 'node:util'
import { unique } from '../../lib/lists.js'
import { addLocalSettings, joinLocalSettings, type LocalSetting, splitLocalSettings } from './document.js'
import { withoutOwnValues } from './own-values.js'
import { servicesWithUndoComments, undoEdits } from './undo-comments.js'
import { editDocuments, notEditableError, readDocuments, removeKeys, type Source } from './yaml.js'

/** A service's image or, with `arg`, one of its build args. */
export interface Target {
  service: string
  arg?: string
}

export interface Setting extends Target {
  value: string
}

export interface WrittenSetting extends Target {
  /** As written, with `$$` read as `$`. Null for `!reset`, and for an arg that comes from the environment. */
  value: string | null
}

interface WrittenService {
  image?: unknown
  build?: { args?: unknown }
}

/** The images and build args that the file sets, whoever wrote them, also through anchors. */
export function readSettings(source: Source): WrittenSetting[] {
  const read = (value: unknown) => (typeof value === 'string' ? value.replaceAll('$$', '$') : null)
  const settings = servicesIn({ ...source, text: withoutOwnValues(source) }).flatMap(([service, written]) => [
    ...(written?.image === undefined ? [] : [{ service, value: read(written.image) }]),
    ...argEntries(written?.build?.args).map(([arg, value]) => ({ service, arg, value: read(value) })),
  ])
  return [...new Map(settings.map((setting) => [keyOf(setting), setting])).values()]
}

export function setInText(source: Source, settings: Setting[]): string | undefined {
  const added = settings.map(({ service, arg, value }) => ({
    path: ['services', service, ...(arg === undefined ? ['image'] : ['build', 'args', arg])],
    value,
  }))
  return addLocalSettings(source, added)
}

/**
 * Takes back what `image set` wrote for these services. From one for which it wrote nothing, removes the `image` and
 * `build.args` keys. Returns `undefined` when nothing is left of the file.
 */
export function clearInText(source: Source, services: string[]): string | undefined {
  const { path } = source
  const edited = editedServices(source)
  const { userText, settings } = splitLocalSettings(source)
  const byHand = services.filter((service) => !edited.includes(service))
  const cleared = removeHandWritten({ path, text: undoEdits({ path, text: userText }, services) }, byHand)
  const kept = settings.filter((setting) => !targetsOf([setting]).some(({ service }) => services.includes(service)))
  if (cleared === userText && kept.length === settings.length) return source.text
  return joinLocalSettings({ userText: cleared, settings: kept })
}

/** The services that hold values from `image set`. */
export function editedServices(source: Source): string[] {
  const targets = targetsOf(splitLocalSettings(source).settings)
  return unique([...servicesWithUndoComments(source), ...targets.map(({ service }) => service)])
}

/** The images and build args among the settings. */
export function targetsOf(settings: LocalSetting[]): Target[] {
  return settings.flatMap(({ path: [section, service = '', key, inner, arg], isOwn }) => {
    if (section !== 'services' || isOwn) return []
    if (key === 'image') return [{ service }]
    return key === 'build' && inner === 'args' ? [{ service, arg }] : []
  })
}

export function keyOf({ service, arg }: Target): string {
  return JSON.stringify([service, arg])
}

/** As it is typed on the command line. */
export function labelOf({ service, arg }: Target): string {
  return arg === undefined ? service : `${service}.${arg}`
}

/** Build args are a map, or a list of NAME=VALUE. */
function argEntries(args: unknown): [string, unknown][] {
  if (!Array.isArray(args)) return typeof args === 'object' ? Object.entries(args ?? {}) : []
  return args.map((item) => String(item).split(/=(.*)/s)).map(([name = '', value]) => [name, value])
}

function servicesIn(source: Source): [string, WrittenService | null][] {
  return readDocuments(source).flatMap((data) => Object.entries<WrittenService | null>(Object(data).services ?? {}))
}

function removeHandWritten(source: Source, services: string[]): string | undefined {
  if (services.length === 0) return source.text
  const isCleared = ([section, service = '', ...keys]: string[]) =>
    section === 'services' && services.includes(service) && ['image', 'build/args'].includes(keys.join('/'))
  const othersIn = (text?: string) => servicesIn({ ...source, text }).filter(([name]) => !services.includes(name))
  const before = othersIn(source.text)
  const text = editDocuments(source, ({ contents }) => removeKeys(contents, isCleared))
  try {
    if (isDeepStrictEqual(othersIn(text), before)) return text === (source.text ?? '') ? source.text : text || undefined
  } catch {
    // An alias has lost its anchor.
  }
  throw notEditableError(
    `${source.path}: other values would change too, because they share an anchor with ${services.join(', ')}.`,
    'Name every service that uses the anchor, or edit the file by hand.',
  )
}
