// The first release edited the user's YAML in place, and left a comment from which to take back each edit.
import { isDeepStrictEqual } from 'node:util'
import { type Document, isCollection, isMap, isNode, isScalar, isSeq, type Node } from 'yaml'
import * as z from 'zod/mini'
import { editDocuments, parseDocuments, type Source } from './yaml.js'

const COMMENT = /(?<=^\ufeff?)# sitectl undo: (.*)\r?\n/gm

// `was` and `now` are YAML text, from the colon after a key to the end of its value.
const keys = z.array(z.string())
const editSchema = z.union([
  /** A value was set, in place of `was` if there was one. */
  z.object({ set: keys, was: z.optional(z.string()) }),
  /** `now` made room for values, in place of `was` if there was an entry. */
  z.object({ opened: keys, was: z.optional(z.string()), now: z.string() }),
  /** A map that others share went under a merge key. */
  z.object({ wrapped: keys }),
])
type Edit = z.infer<typeof editSchema> & { path: string[]; line: string }

export function servicesWithUndoComments({ text = '' }: Source): string[] {
  return editsIn(text).flatMap((edit) => ('set' in edit && edit.path[1]) || [])
}

/** Gives these services their earlier values. Returns `undefined` when nothing is left of the file. */
export function undoEdits({ path, text }: Source, services: string[]): string | undefined {
  const edits = editsIn(text ?? '')
  const isNamed = (edit: Edit) => services.includes(edit.path[1] ?? '')
  if (text === undefined || !edits.some(isNamed)) return text
  // Edits above the services go with the last of them.
  const due = edits.some((edit) => 'set' in edit && !isNamed(edit)) ? edits.filter(isNamed) : edits
  const bare = text.replace(COMMENT, (line) => (due.some((edit) => edit.line === line) ? '' : line))
  const undone = editDocuments({ path, text: bare }, (document, isLast) => {
    if (!isLast) return
    for (const edit of due.toReversed()) {
      const earlier = edits.slice(0, edits.indexOf(edit))
      undo(document, edit, earlier)
    }
  })
  const hadEmptyFile = edits.some((edit) => edit.path.length === 0)
  return hadEmptyFile ? undone : undone || undefined
}

/** Oldest first. A line that only looks like such a comment is the user's. */
function editsIn(text: string): Edit[] {
  return [...text.matchAll(COMMENT)].flatMap(([line, json = '']) => {
    try {
      const edit = editSchema.parse(JSON.parse(json))
      return { ...edit, line, path: 'set' in edit ? edit.set : 'opened' in edit ? edit.opened : edit.wrapped }
    } catch {
      return []
    }
  })
}

function undo(document: Document, edit: Edit, earlier: Edit[]): void {
  const path = pathIn(document, edit.path)
  const node = document.getIn(path, true)
  if (path.length === 0 || !isNode(node)) return
  if ('wrapped' in edit) {
    if (isMap(node) && node.items.length === 1 && node.has('<<')) document.setIn(path, node.get('<<', true))
    return
  }
  const isEmpty = (value: unknown) => isCollection(value) && value.items.length === 0
  // A person has written in it since.
  if ('opened' in edit && !isEmpty(node) && JSON.stringify(node) !== JSON.stringify(parseValue(edit.now))) return
  if (edit.was !== undefined) {
    const value = parseValue(edit.was)
    if (value) document.setIn(path, Object.assign(value, { comment: node.comment }))
    return
  }
  // A parent with an edit of its own is restored by that.
  const hasEdit = () => earlier.some((other) => isDeepStrictEqual(other.path, path))
  do {
    document.deleteIn(path)
    path.pop()
  } while (path.length > 0 && isEmpty(document.getIn(path)) && !hasEdit())
}

/** In a list of NAME=VALUE, the last key becomes an index. */
function pathIn(document: Document, path: string[]): (string | number)[] {
  const parent = document.getIn(path.slice(0, -1))
  if (!isSeq(parent)) return [...path]
  const index = parent.items.findIndex((item) => isScalar(item) && String(item.value).split('=')[0] === path.at(-1))
  return [...path.slice(0, -1), index]
}

/** The text of a list item has no colon in front. */
function parseValue(was: string): Node | undefined {
  const text = /^\s*:/.test(was) ? `key${was}` : `key: ${was}`
  const node = parseDocuments({ path: 'An undo comment', text })[0]?.get('key', true)
  return isNode(node) ? node : undefined
}
