import {
  Document,
  isMap,
  isNode,
  isScalar,
  type Node,
  type Pair,
  parseAllDocuments,
  type SchemaOptions,
  visit,
  YAMLSeq,
} from 'yaml'
import { messageOf, SitectlError } from '../../lib/errors.js'
import { groupBy } from '../../lib/lists.js'
import { yamlJson } from '../../lib/text.js'
import { lineAt } from '../../lib/text-file.js'
import { findLoneReturn, findTypo } from '../../lib/yaml-typos.js'

/** An override file's text, `undefined` for no file, and the path that errors name. */
export interface Source {
  path: string
  text: string | undefined
}

// Every value is text, so that `1.10` and `010` keep their spelling. Compose reports repeated keys.
const OPTIONS = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const

export function parseDocuments({ path, text = '' }: Source, options: SchemaOptions = {}): Document[] {
  const bare = text.replace(/^\ufeff/, '')
  const documents = [...parseAllDocuments(bare, { ...OPTIONS, ...options })]
  const [error] = documents.flatMap(({ errors }) => errors)
  const typo = findLoneReturn(bare) ?? (error && findTypo(bare))
  if (typo) throw notEditableError(`${path}:${lineAt(bare, typo.offset)}: ${typo.problem}`, typo.advice)
  if (!error) return documents
  throw notEditableError(`${path}:${lineAt(bare, error.pos[0])}: ${error.message}`, 'Correct the YAML, then try again.')
}

/** Each document as plain data, with aliases and merge keys followed. `!reset` reads as null. */
export function readDocuments(source: Source): unknown[] {
  const options: SchemaOptions = { customTags: ['null'], merge: true }
  // In Compose, an alias may refer to an anchor in an earlier document.
  const all = new Document(new YAMLSeq(), { ...OPTIONS, ...options })
  for (const { contents } of parseDocuments(source, options)) all.add(contents)
  visit(all, {
    Value: (_, { tag, anchor }) => (tag === '!reset' ? Object.assign(all.createNode(null), { anchor }) : undefined),
  })
  try {
    return all.toJS({ maxAliasCount: 10_000 })
  } catch (error) {
    throw notEditableError(`${source.path}: its aliases cannot be expanded: ${messageOf(error)}.`, 'Correct them.')
  }
}

/** Applies `edit` to each document, and writes them out in the text's own style. Comments stay. */
export function editDocuments(source: Source, edit: (document: Document, isLast: boolean) => void): string {
  const { text = '' } = source
  const style = {
    indent: /^ +(?=[^\s#-])/m.exec(text)?.[0].length ?? 2,
    indentSeq: !/^( *)[^\s#].*:\r?\n\1- /m.test(text),
    flowCollectionPadding: /[[{] [^\s\]}]/.test(text),
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    verifyAliasOrder: false,
  }
  const documents = parseDocuments(source)
  let isChanged = false
  const texts = documents.map((document) => {
    const [before, comments] = [document.toString(style), commentsIn(document)]
    edit(document, document === documents.at(-1))
    const after = document.toString(style)
    if (after === before) return before
    isChanged = true
    // Compose refuses an empty document, but not comments alone.
    const isEmpty = isMap(document.contents) && document.contents.items.length === 0
    const kept = groupBy(isEmpty ? [] : commentsIn(document), (line) => line)
    const loose = comments.filter((line) => !kept.get(line)?.pop())
    return (isEmpty ? '' : after) + loose.map((line) => `#${line}\n`).join('')
  })
  if (!isChanged) return text
  // The library writes these characters as they are, and Compose would read them as line ends or refuse them.
  const escaped = texts.join('').replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, (character) => {
    return text.includes(character, 1) ? character : yamlJson(character).slice(1, -1)
  })
  const ended = text.endsWith('\n') ? escaped : escaped.replace(/\n$/, '')
  return (text.startsWith('\ufeff') && ended ? '\ufeff' : '') + ended.replace(/\r?\n/g, lineEnding(text))
}

/** Removes the keys that match, and the maps that this leaves empty. Aliases are not followed. */
export function removeKeys(
  node: unknown,
  matches: (path: string[], pair: Pair) => boolean,
  at: string[] = [],
): boolean {
  if (!isMap(node) || node.items.length === 0) return false
  node.items = node.items.filter((pair) => {
    const path = [...at, isScalar(pair.key) ? String(pair.key.source ?? pair.key.value) : '']
    return !matches(path, pair) && !removeKeys(pair.value, matches, path)
  })
  // An empty map with a tag or an anchor still means something.
  return node.items.length === 0 && !node.tag && !node.anchor
}

export function lineEnding(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n'
}

export function notEditableError(message: string, ...advice: string[]): SitectlError {
  return new SitectlError(message, { code: 'OverrideNotEditable', advice })
}

function commentsIn(document: Document): string[] {
  const comments: Node['comment'][] = [document.commentBefore]
  visit(document, (_, node) => {
    if (isNode(node)) comments.push(node.commentBefore, node.comment)
  })
  return [...comments, document.comment].flatMap((comment) => comment?.split(/\r?\n/) ?? []).filter(Boolean)
}
