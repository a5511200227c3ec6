import * as z from 'zod/mini'
import { yamlJson } from '../../../lib/text.js'
import { lineEnding } from './splice.js'

const PREFIX = '# sitectl undo: '
const NOTE_LINE = new RegExp(`^${PREFIX}(.*)\\r?\\n`, 'gm')

const path = z.array(z.string())
const noteSchema = z.union([
  /** A value was set, in place of the text `was` if there was one. */
  z.object({ set: path, was: z.optional(z.string()) }),
  /** The text `now` makes room for values, in place of `was` if there was an entry. */
  z.object({ opened: path, was: z.optional(z.string()), now: z.string() }),
  /** A shared map went under a merge key. */
  z.object({ wrapped: path }),
])

/**
 * What `image clear` needs to take back one change. Notes are comments at the top of the file, so they travel with
 * it, and they name paths, not offsets, so they outlast a person's own edits.
 */
export type Note = z.infer<typeof noteSchema>

export interface Draft {
  /** The file less its byte order mark and its notes. */
  text: string
  /** Oldest first. */
  notes: Note[]
}

/** A line that only looks like a note stays in the text, as any other comment. */
export function splitNotes(file: string): Draft {
  const notes: Note[] = []
  const text = file.replace(/^\ufeff/, '').replace(NOTE_LINE, (line, body: string) => {
    try {
      notes.push(noteSchema.parse(JSON.parse(body)))
      return ''
    } catch {
      return line
    }
  })
  return { text, notes }
}

export function joinNotes({ text, notes }: Draft, original: string): string {
  const mark = original.startsWith('\ufeff') ? '\ufeff' : ''
  return mark + notes.map((note) => PREFIX + yamlJson(note) + lineEnding(text)).join('') + text
}

export function pathOf(note: Note): string[] {
  if ('set' in note) return note.set
  return 'opened' in note ? note.opened : note.wrapped
}
