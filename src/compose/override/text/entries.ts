import { type CST, isCollection, isMap, isNode, isSeq, type Node } from 'yaml'
import { isBlank, itemName, itemTokensOf, type Source, textOf } from './source.js'

export type Path = readonly string[]

/**
 * A key with its value, or a list item, as offsets into the text:
 *
 *     web: &app {image: x}
 *     ^  ^      ^         ^
 *     |  tail   head      end
 *     start
 */
export interface Entry {
  name: string
  value: Node | undefined
  /** Only the document itself has none. */
  parent?: Entry
  start: number
  tail: number
  head: number
  end: number
}

const OPENERS = ['seq-item-ind', 'explicit-key-ind', 'map-value-ind', 'anchor', 'tag']

/** The entry written at this very path: aliases and merge keys are not followed. */
export function entryAt(source: Source, path: Path): Entry | undefined {
  return path.reduce<Entry | undefined>((entry, name) => entry && childOf(source, entry, name), rootOf(source))
}

/** Compose merges a file's documents in order, so the last one decides. */
export function rootOf(source: Source): Entry {
  const value = source.documents.at(-1)?.contents ?? undefined
  return { name: '', value, start: 0, tail: 0, head: 0, end: source.text.length }
}

export function childOf(source: Source, parent: Entry, name: string): Entry | undefined {
  const known = source.children.get(parent.value)
  const children = known ?? new Map(childrenOf(source, parent).map((child) => [child.name, child]))
  source.children.set(parent.value, children)
  return children.get(name)
}

export function childrenOf(source: Source, parent: Entry): Entry[] {
  const { value: collection } = parent
  if (isMap(collection)) {
    return collection.items.map(({ key, value, srcToken }) => {
      const [keyStart, keyEnd] = (isNode(key) && key.range) || [parent.head, parent.head]
      const start = openers(srcToken?.start)[0]?.offset ?? keyStart
      return place(textOf(key), value, start, keyEnd, openers(srcToken?.sep))
    })
  }
  if (!isSeq(collection)) return []
  const tokens = itemTokensOf(collection)
  return collection.items.filter(isNode).map((item, index) => {
    const before = openers(tokens[index]?.start)
    const tail = before.find(({ type }) => type !== 'seq-item-ind')?.offset ?? item.range?.[0] ?? parent.head
    return place(itemName(source, item), item, before[0]?.offset ?? tail, tail, before)
  })

  function place(name: string, node: unknown, start: number, tail: number, before: CST.SourceToken[]): Entry {
    const last = before.at(-1)
    const head = last ? last.offset + last.source.length : tail
    const entry = { name, value: isNode(node) ? node : undefined, parent, start, tail, head, end: head }
    return isBlank(entry.value) ? entry : { ...entry, end: endOfValue(source, entry) }
  }
}

export function tailOf(source: Source, entry: Entry): string {
  return source.text.slice(entry.tail, entry.end)
}

export function isFlow(entry: Entry | undefined): boolean {
  return isCollection(entry?.value) && entry.value.flow === true
}

export function isEmpty({ value }: Entry): boolean {
  return isCollection(value) ? value.items.length === 0 : isBlank(value)
}

export function isWithin(path: Path, outer: Path): boolean {
  return outer.every((name, index) => path[index] === name)
}

function openers(tokens: CST.SourceToken[] = []): CST.SourceToken[] {
  return tokens.filter(({ type }) => OPENERS.includes(type))
}

/** A block's range takes in the comments and line ends after it, which are not part of the entry. */
function endOfValue(source: Source, entry: Entry): number {
  const last = isFlow(entry) ? undefined : childrenOf(source, entry).at(-1)
  return last?.end ?? entry.head + source.text.slice(entry.head, entry.value?.range?.[1]).trimEnd().length
}
