// The only code that changes the text. Each change has an exact inverse: add and remove, wrap and unwrap.
import { isSeq } from 'yaml'
import { childrenOf, type Entry, isFlow, type Path, tailOf } from './entries.js'
import { resolve, type Source } from './source.js'
import { spellKey, spellTag } from './spelling.js'

export function replaceTail({ text }: Source, entry: Entry, tail: string): string {
  return text.slice(0, entry.tail) + tail + text.slice(entry.end)
}

/** Adds nested keys, or a list item, as the parent's first entry: there it disturbs no comment or block scalar. */
export function addEntry(source: Source, parent: Entry, keys: Path, value: string): string {
  const { text } = source
  const [first] = childrenOf(source, parent)
  const names = isSeq(parent.value) ? [] : keys.map((key) => `${spellKey(key)}:`)
  if (isFlow(parent)) {
    const entry = names.reduceRight((inner, name, depth) => (depth ? `{${name} ${inner}}` : `${name} ${inner}`), value)
    const at = first?.start ?? text.indexOf(isSeq(parent.value) ? '[' : '{', parent.value?.range?.[0]) + 1
    return text.slice(0, at) + (first ? `${entry}, ` : entry) + text.slice(at)
  }
  const step = indentStep(text)
  const indent = first ? indentOf(text, first) : parent.parent ? indentOf(text, parent) + step : ''
  const eol = lineEnding(text)
  const lines = (names.length > 0 ? names : ['-']).map((name, depth) => indent + step.repeat(depth) + name)
  const entry = `${lines.join(eol)} ${value}`
  const at = parent.parent ? nextLineStart(text, parent.head) : topOfDocument(source, first)
  return text.slice(0, at) + (at === lineStart(text, at) ? entry + eol : eol + entry) + text.slice(at)
}

export function removeEntry({ text }: Source, entry: Entry): string {
  if (isFlow(entry.parent)) {
    const [before, after] = [text.slice(0, entry.start), text.slice(entry.end)]
    const comma = /^((?:\s|#.*\n)*), ?/
    if (comma.test(after)) return before + after.replace(comma, '$1')
    return (before.endsWith(', ') ? before.slice(0, -2) : before) + after
  }
  const [from, to] = [lineStart(text, entry.start), nextLineStart(text, entry.end)]
  const comments = text.slice(from, to).match(/^ *#.*\r?\n/gm) ?? []
  const before = text.slice(0, from) + comments.join('')
  return (text[to - 1] === '\n' ? before : before.replace(/\r?\n$/, '')) + text.slice(to)
}

/** Moves a map, with its anchor, under a merge key. Keys added beside that key belong to this entry alone. */
export function wrap(source: Source, entry: Entry): string {
  const { text } = source
  const tag = spellTag(resolve(source, entry.value))
  const tail = tailOf(source, entry)
  if (isFlow(entry.parent)) return replaceTail(source, entry, `: ${tag}{<<${tail}}`)
  const step = indentStep(text)
  const mergeKey = `${`: ${tag}`.trimEnd()}${lineEnding(text)}${indentOf(text, entry)}${step}<<`
  return replaceTail(source, entry, mergeKey + tail.replace(/\n(?!\r?\n)/g, `\n${step}`))
}

/** Leaves the entry as it is once a person has put anything beside the merge key. */
export function unwrap(source: Source, entry: Entry): string {
  const { text } = source
  const [merge, ...others] = childrenOf(source, entry)
  if (merge?.name !== '<<' || others.length > 0 || text.slice(entry.tail, merge.start).includes('#')) return text
  const step = isFlow(entry) ? '' : indentOf(text, merge).slice(indentOf(text, entry).length)
  return replaceTail(source, entry, tailOf(source, merge).replaceAll(`\n${step}`, '\n'))
}

export function lineEnding(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n'
}

function topOfDocument({ text, documents }: Source, first: Entry | undefined): number {
  if (first) return lineStart(text, first.start)
  return documents.at(-1)?.directives.docEnd ? text.lastIndexOf('\n...') + 1 : text.length
}

function indentStep(text: string): string {
  return /^ +(?=[^\s#])/m.exec(text)?.[0] ?? '  '
}

function indentOf(text: string, entry: Entry): string {
  return ' '.repeat(entry.start - lineStart(text, entry.start))
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf('\n') + 1
}

function nextLineStart(text: string, offset: number): number {
  return text.indexOf('\n', offset) + 1 || text.length
}
