import { entryAt, isEmpty, isFlow, isWithin, type Path, rootOf, tailOf } from './entries.js'
import { assertOthersUnchanged } from './isolation.js'
import { type Draft, joinNotes, type Note, pathOf, splitNotes } from './notes.js'
import { isBlank, parseSource } from './source.js'
import { addEntry, removeEntry, replaceTail, unwrap } from './splice.js'

/**
 * Takes back what `setInText` did to these services. From a service that it did not touch, removes `image` and
 * `build.args`. Returns `undefined` when nothing is left of the file.
 */
export function clearInText(file: string, services: string[]): string | undefined {
  const before = parseSource(file)
  const start = splitNotes(file)
  const edited = editedServices(file)
  const byHand = services.filter((service) => !edited.includes(service))
  const draft = byHand.reduce(removeKeys, undoNotes(start, services))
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

/** Newest first, so that each note finds the text as its change left it. */
function undoNotes({ text, notes }: Draft, services: string[]): Draft {
  const kept: Note[] = []
  for (const [index, note] of [...notes.entries()].reverse()) {
    const path = pathOf(note)
    const isNeeded =
      'set' in note ? !services.includes(path[1] ?? '') : kept.some((later) => isWithin(pathOf(later), path))
    if (isNeeded) kept.unshift(note)
    else text = undo({ text, notes: notes.slice(0, index) }, note)
  }
  return { text, notes: kept }
}

function undo(draft: Draft, note: Note): string {
  const source = parseSource(draft.text)
  const entry = entryAt(source, pathOf(note))
  if (!entry?.parent) return draft.text
  if ('wrapped' in note) return unwrap(source, entry)
  // A person has written in it since.
  if ('opened' in note && tailOf(source, entry) !== note.now) return draft.text
  return note.was === undefined ? remove(draft, pathOf(note)) : replaceTail(source, entry, note.was)
}

function removeKeys({ text, notes }: Draft, service: string): Draft {
  const withoutImage = { text: remove({ text, notes }, ['services', service, 'image']), notes }
  return { text: remove(withoutImage, ['services', service, 'build', 'args']), notes }
}

/** Removes an entry, and the parents that held nothing else. */
function remove({ text, notes }: Draft, path: Path): string {
  const source = parseSource(text)
  const entry = entryAt(source, path)
  if (!entry) return text
  return removeIfEmpty({ text: removeEntry(source, entry), notes }, path.slice(0, -1))
}

function removeIfEmpty(draft: Draft, path: Path): string {
  const source = parseSource(draft.text)
  const entry = entryAt(source, path)
  const isNoted = draft.notes.some((note) => pathOf(note).length === path.length && isWithin(pathOf(note), path))
  if (!entry?.parent || !isEmpty(entry) || isNoted) return draft.text
  // An empty map with a tag or an anchor still means something.
  if (!entry.value?.tag && !entry.value?.anchor) return remove(draft, path)
  return isFlow(entry) ? draft.text : replaceTail(source, entry, `${tailOf(source, entry)} {}`)
}
