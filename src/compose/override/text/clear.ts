import { yamlJson } from '../../../lib/text.js'
import { type Entry, entryAt, isEmpty, isFlow, isWithin, type Path, rootOf, tailOf } from './entries.js'
import { assertAnchorsUnused, assertOthersUnchanged } from './isolation.js'
import { type Draft, joinNotes, type Note, pathOf, splitNotes } from './notes.js'
import { isBlank, parseSource, type Source } from './source.js'
import { addEntry, removeEntry, replaceTail, unwrap } from './splice.js'

interface Edit {
  path: Path
  /** Returns the new text, or `undefined` to have the entry removed. */
  change(source: Source, entry: Entry): string | undefined
}

/**
 * Takes back what `setInText` did to these services. From a service that it did not touch, removes `image` and
 * `build.args`. Returns `undefined` when nothing is left of the file.
 */
export function clearInText(file: string, services: string[]): string | undefined {
  const before = parseSource(file)
  const start = splitNotes(file)
  const edited = editedServices(file)
  const byHand = services.filter((service) => !edited.includes(service))
  const draft = applyAll(undoNotes(start, services), byHand.flatMap(removingKeys))
  assertOthersUnchanged(before, draft.text, services)
  const cleared = joinNotes(draft, file)
  const userHadItEmpty = start.notes.some((note) => pathOf(note).length === 0)
  if (cleared === file || userHadItEmpty) return cleared
  if (/^[\s{}.-]*$/.test(cleared)) return undefined
  // Compose loads a file of comments, but not an empty document that `---` has opened.
  const after = parseSource(draft.text)
  if (after.documents.length === 0 || !isBlank(rootOf(after).value)) return cleared
  return joinNotes({ ...draft, text: addEntry(after, rootOf(after), ['services'], '{}') }, file)
}

/** The services that hold values from `setInText`. */
export function editedServices(file: string): string[] {
  return splitNotes(file).notes.flatMap((note) => ('set' in note && note.set[1]) || [])
}

/** Works in rounds, newest first, so that each note finds its part of the text as its change left it. */
function undoNotes(start: Draft, services: string[]): Draft {
  const staying = (note: Note) => 'set' in note && !services.includes(note.set[1] ?? '')
  let pending = start.notes.filter(
    (note, index) => !start.notes.slice(index).some((later) => staying(later) && isUnder(later, note)),
  )
  let draft = start
  while (pending.length > 0) {
    const ready = pending.filter(
      (note, index) => !pending.slice(index + 1).some((later) => isUnder(later, note) || isUnder(note, later)),
    )
    const notes = draft.notes.filter((note) => !ready.includes(note))
    draft = applyAll({ text: draft.text, notes }, ready.map(undoing))
    pending = pending.filter((note) => !ready.includes(note))
  }
  return draft
}

function undoing(note: Note): Edit {
  const change: Edit['change'] = (source, entry) => {
    if ('wrapped' in note) return unwrap(source, entry)
    // A person has written in it since.
    if ('opened' in note && tailOf(source, entry) !== note.now) return source.text
    return note.was === undefined ? undefined : replaceTail(source, entry, note.was)
  }
  return { path: pathOf(note), change }
}

function removingKeys(service: string): Edit[] {
  return [['image'], ['build', 'args']].map((keys) => ({
    path: ['services', service, ...keys],
    change: () => undefined,
  }))
}

function pruning(path: Path): Edit {
  const change: Edit['change'] = (source, entry) => {
    if (!isEmpty(entry)) return source.text
    // An empty map with a tag or an anchor still means something.
    if (!entry.value?.tag && !entry.value?.anchor) return undefined
    return isFlow(entry) ? source.text : replaceTail(source, entry, `${tailOf(source, entry)} {}`)
  }
  return { path, change }
}

/** Makes edits that do not overlap with one parse, last in the text first. Then prunes the parents left empty. */
function applyAll({ text, notes }: Draft, edits: Edit[]): Draft {
  if (edits.length === 0) return { text, notes }
  const source = parseSource(text)
  const placed = edits.flatMap((edit) => {
    const entry = entryAt(source, edit.path)
    return entry?.parent ? [{ ...edit, entry }] : []
  })
  const parents = new Map<string, Path>()
  const removed: Entry[] = []
  let changed = text
  for (const { path, change, entry } of placed.sort((a, b) => b.entry.start - a.entry.start)) {
    const current = { ...source, text: changed }
    const result = change(current, entry)
    changed = result ?? removeEntry(current, entry)
    if (result !== undefined) continue
    removed.push(entry)
    parents.set(yamlJson(path.slice(0, -1)), path.slice(0, -1))
  }
  assertAnchorsUnused(source, removed)
  // A noted parent is the user's, or has its own way back.
  for (const note of notes) parents.delete(yamlJson(pathOf(note)))
  return applyAll({ text: changed, notes }, [...parents.values()].map(pruning))
}

function isUnder(inner: Note, outer: Note): boolean {
  return isWithin(pathOf(inner), pathOf(outer))
}
