import { isAlias, isMap, isScalar, isSeq, type Node } from 'yaml'
import { childOf, type Entry, isEmpty, isFlow, isWithin, type Path, rootOf, tailOf } from './entries.js'
import { assertOthersUnchanged } from './isolation.js'
import { type Draft, joinNotes, type Note, pathOf, splitNotes } from './notes.js'
import type { Setting } from './read.js'
import { isBlank, membersOf, OverrideTextError, parseSource, resolve, type Source } from './source.js'
import { literal, spellCopy } from './spelling.js'
import { addEntry, replaceTail, wrap } from './splice.js'

interface Change {
  text: string
  notes: Note[]
}

/** Returns the file with the values set, and every other byte kept. `undefined` stands for no file. */
export function setInText(file: string | undefined, settings: Setting[]): string {
  const before = parseSource(file ?? '')
  const { text, notes } = splitNotes(file ?? '')
  // Tells an empty file that the user had from one that is made here.
  const keep = file !== undefined && isEmpty(rootOf(before)) ? [{ opened: [], was: '', now: '' }] : []
  const draft = settings.reduce(setValue, { text, notes: [...notes, ...keep] })
  assertOthersUnchanged(
    before,
    draft.text,
    settings.map(({ service }) => service),
  )
  return joinNotes(draft, file ?? '')
}

function setValue(draft: Draft, setting: Setting): Draft {
  const { service, arg } = setting
  const path = arg === undefined ? ['services', service, 'image'] : ['services', service, 'build', 'args', arg]
  const source = parseSource(draft.text)
  const { text, notes } = nextChange(source, rootOf(source), path, 0, setting.value)
  const changed = { text, notes: [...draft.notes, ...notes.filter((note) => !isNoted(draft.notes, note))] }
  return notes.some((note) => 'set' in note) ? changed : setValue(changed, setting)
}

/** Walks down the path. Sets the value, or removes the first obstacle on the way to it. */
function nextChange(source: Source, parent: Entry, path: Path, depth: number, value: string): Change {
  const here = path.slice(0, depth + 1)
  const name = path[depth] ?? ''
  const isLast = here.length === path.length
  const inList = isSeq(parent.value) && path[depth - 1] === 'args'
  if (!inList && !isMap(parent.value) && !isBlank(parent.value)) {
    throw new OverrideTextError(source.text, parent.start, `${parent.name || 'the file'} must be a map.`)
  }
  const spelled = literal(inList ? `${name}=${value}` : value)
  const entry = childOf(source, parent, name)

  if (!entry) {
    const inherited = isLast ? undefined : membersOf(source, parent.value).get(name)
    if (inherited) {
      // A merge key is shallow: an own key would hide the whole inherited value, so it starts as a copy.
      const copy = spellCopy(source, inherited)
      return { text: addEntry(source, parent, [name], copy), notes: [{ opened: here, now: `: ${copy}` }] }
    }
    const was = tailOf(source, parent)
    const keep = depth > 0 && isEmpty(parent) ? [{ opened: path.slice(0, depth), was, now: was }] : []
    return { text: addEntry(source, parent, path.slice(depth), spelled), notes: [...keep, { set: [...path] }] }
  }

  const node = resolve(source, entry.value)
  const isOpenMap = isMap(node) && node.tag !== '!reset'
  const wrapped = (target: Entry, at: Path) => ({ text: wrap(source, target), notes: [{ wrapped: [...at] }] })
  if (isOpenMap && (isAlias(entry.value) || isShared(source, entry))) return wrapped(entry, here)
  // A list or a scalar cannot be merged, so it stays behind in the wrapped parent for its aliases.
  if (!isOpenMap && isShared(source, entry) && depth > 0) return wrapped(parent, path.slice(0, depth))

  const was = tailOf(source, entry)
  if (isLast) {
    return { text: replaceTail(source, entry, inList ? spelled : `: ${spelled}`), notes: [{ set: here, was }] }
  }
  const now = asCollection(source, entry, node)
  if (now) return { text: replaceTail(source, entry, `: ${now}`), notes: [{ opened: here, was, now: `: ${now}` }] }
  return nextChange(source, entry, path, depth + 1, value)
}

/** The same value spelled so that it takes entries, unless it already does. */
function asCollection(source: Source, entry: Entry, node: Node | undefined): string | undefined {
  if (node?.tag === '!reset') return '!override {}'
  if (isAlias(entry.value)) return spellCopy(source, node)
  if (isBlank(node)) return isFlow(entry.parent) ? '{}' : undefined
  if (!isScalar(node)) return undefined
  if (node.value === null) return '{}'
  if (entry.name !== 'build') return undefined
  return spellCopy(source, node).replace(/^(!override )?(.*)/, '$1{context: $2}')
}

function isShared({ targets }: Source, entry: Entry): boolean {
  const items = isSeq(entry.value) ? entry.value.items : []
  const shared = new Set<unknown>(targets.values())
  return [entry.value, ...items].some((node) => shared.has(node))
}

/** The first note on a path already holds what the user had there. */
function isNoted(notes: Note[], note: Note): boolean {
  const path = pathOf(note)
  const latest = notes.findLast((earlier) => isWithin(path, pathOf(earlier)))
  if (!latest || pathOf(latest).length < path.length) return false
  return 'set' in note || ('opened' in note && note.was === note.now)
}
