import {
  type Alias,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  parseAllDocuments,
  visit,
} from 'yaml'
import { SitectlError } from '../../../lib/errors.js'
import { lineAt } from '../../../lib/text-file.js'
import { findLoneReturn, findSlip, type Slip } from '../../../lib/yaml-typos.js'
import type { Entry } from './entries.js'

const MAX_ALIASED_LENGTH = 8 * 1024 * 1024

/** The override file's text, parsed so that each node knows its place. */
export interface Source {
  text: string
  documents: Document.Parsed[]
  targets: Map<Alias, Node>
  /** Filled as entries are looked up. */
  children: Map<Node | undefined, Map<string, Entry>>
}

/** The message starts with a line number. Whoever read the file puts its name in front. */
export class OverrideTextError extends SitectlError {
  constructor(text: string, offset: number, problem: string, ...advice: string[]) {
    super(`${lineAt(text, offset)}: ${problem}`, { code: 'OverrideNotEditable', advice })
  }
}

export function parseSource(file: string): Source {
  const text = file.replace(/^\ufeff/, '')
  refuse(text, findLoneReturn(text))
  // Compose reports duplicate keys, and this parser's check for them takes quadratic time.
  const documents = [...parseAllDocuments(text, { keepSourceTokens: true, uniqueKeys: false, prettyErrors: false })]
  const [error] = documents.flatMap((document) => document.errors)
  if (error)
    refuse(
      text,
      findSlip(text) ?? { offset: error.pos[0], problem: error.message, advice: 'Correct the YAML, then try again.' },
    )
  return { text, documents, targets: findAliasTargets(text, documents), children: new Map() }
}

function refuse(text: string, slip: Slip | undefined): void {
  if (slip) throw new OverrideTextError(text, slip.offset, slip.problem, slip.advice)
}

export function resolve(source: Source, node: Node | undefined): Node | undefined {
  return isAlias(node) ? source.targets.get(node) : node
}

/** What a map holds once aliases and merge keys are followed. A list is read as `NAME=VALUE` items. */
export function membersOf(source: Source, node: Node | undefined): Map<string, Node | undefined> {
  const collection = resolve(source, node)
  if (isSeq(collection)) return new Map(collection.items.filter(isNode).map((item) => [itemName(source, item), item]))
  if (!isMap(collection)) return new Map()
  const members = new Map(collection.items.map(({ key, value }) => [textOf(key), isNode(value) ? value : undefined]))
  const merged = resolve(source, members.get('<<'))
  members.delete('<<')
  for (const map of isSeq(merged) ? merged.items.filter(isNode) : [merged]) {
    for (const [name, value] of membersOf(source, map)) if (!members.has(name)) members.set(name, value)
  }
  return members
}

export function itemName(source: Source, item: Node): string {
  return textOf(resolve(source, item)).replace(/=.*/s, '')
}

/** A scalar as it was spelled, less its quotes: `1.10` stays `1.10`. */
export function textOf(node: unknown): string {
  return isScalar(node) ? (node.source ?? '') : ''
}

/** Whether there is no value at all, as after `web:`. */
export function isBlank(node: Node | undefined): boolean {
  return !node || (isScalar(node) && node.type === 'PLAIN' && node.source === '')
}

export function itemTokensOf(node: Node | undefined): CST.CollectionItem[] {
  const token = isCollection(node) ? node.srcToken : undefined
  return token && 'items' in token ? token.items : []
}

function findAliasTargets(text: string, documents: Document.Parsed[]): Map<Alias, Node> {
  const targets = new Map<Alias, Node>()
  const anchors = new Map<string, Node>()
  const lengths = new Map<unknown, number>()
  let aliasedLength = 0
  for (const document of documents) {
    visit(document, {
      Node(_key, node, ancestors) {
        const [start, end] = node.range ?? [0, 0]
        if (node.anchor) {
          anchors.set(node.anchor, node)
          lengths.set(node, end - start)
        }
        if (!isAlias(node)) return
        const target = anchors.get(node.source)
        if (!target || ancestors.includes(target)) {
          throw new OverrideTextError(text, start, `*${node.source} refers to no complete anchor above it.`)
        }
        targets.set(node, target)
        const length = lengths.get(target) ?? 0
        for (const ancestor of ancestors) lengths.set(ancestor, (lengths.get(ancestor) ?? 0) + length)
        aliasedLength += length
        if (aliasedLength > MAX_ALIASED_LENGTH) {
          throw new OverrideTextError(text, start, 'its aliases expand to more than 8 MiB.')
        }
      },
    })
  }
  return targets
}
