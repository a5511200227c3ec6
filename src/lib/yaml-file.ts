import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml'
import type * as z from 'zod/mini'
import { messageOf } from './errors.js'
import { describeIssue } from './schema-issues.js'
import { invalidFile, lineAt, readTextFile } from './text-file.js'
import { findLoneReturn, findTypo, type YamlTypo } from './yaml-typos.js'

export interface YamlFile {
  document: Document
  /** "file:line:column" for an offset in the text. */
  placeOf(offset: number): string
}

/** Reads a YAML file and checks it against a schema. An error names the file, the line and the way out. */
export function readYaml<T>(file: string, schema: z.ZodMiniType<T>): T | undefined {
  const text = readTextFile(file)
  if (text === undefined) return undefined
  refuse(file, text, findLoneReturn)
  const { document, placeOf } = parseYaml(file, text)
  const result = schema.safeParse(plainData(file, document), { reportInput: true })
  if (result.success) return result.data
  refuse(file, text, findTypo)
  const { path, problem, advice } = describeIssue(schema, result.error.issues)
  throw invalidFile(`${placeOf(offsetOf(document, path))}: ${problem}`, ...advice)
}

export function parseYaml(file: string, text: string): YamlFile {
  const lineCounter = new LineCounter()
  // The library's own check for repeated keys takes quadratic time, and its errors quote the file.
  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, logLevel: 'error' } as const
  const document = parseDocument(text.replace(/^\uFEFF/, ''), options)
  const placeOf = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset)
    return `${file}:${line}:${col}`
  }
  const [error] = document.errors
  if (error) {
    refuse(file, text, findTypo)
    const problem = error.code === 'MULTIPLE_DOCS' ? 'A second YAML document starts here' : error.message
    const advice = error.code === 'TAB_AS_INDENT' ? 'Indent with spaces.' : 'Correct the YAML at that place.'
    throw invalidFile(`${placeOf(error.pos[0])}: ${problem}.`, advice)
  }
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>()
      for (const { key } of map.items) {
        if (!isScalar(key)) continue
        if (seen.has(key.value)) {
          throw invalidFile(`${placeOf(key.range?.[0] ?? 0)}: "${key.source}" is given twice.`, 'Keep one of them.')
        }
        seen.add(key.value)
      }
    },
  })
  return { document, placeOf }
}

/** Where the deepest part of `path` that exists is written: its key in a map, its item in a list. */
export function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents
  let offset = 0
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined
    node = isSeq(node) ? node.items[Number(step)] : pair?.value
    const marker = pair?.key ?? node
    if (isNode(marker)) offset = marker.range?.[0] ?? offset
  }
  return offset
}

function refuse(file: string, text: string, find: (text: string) => YamlTypo | undefined): void {
  const bare = text.replace(/^\uFEFF/, '')
  const typo = find(bare)
  if (typo) throw invalidFile(`${file}:${lineAt(bare, typo.offset)}: ${typo.problem}`, typo.advice)
}

/** As people mean it: `[sleep, 1.10]` holds words, and a key with no value is left out. */
function plainData(file: string, document: Document): unknown {
  visit(document, {
    Scalar(position, node) {
      const isWord = typeof node.value === 'number' || (typeof node.value === 'boolean' && typeof position === 'number')
      if (isWord) node.value = node.source
    },
  })
  try {
    const json = JSON.stringify(document.toJS() ?? {})
    return JSON.parse(json, function (this: unknown, _key, value: unknown) {
      return value === null && !Array.isArray(this) ? undefined : value
    })
  } catch (error) {
    const [reason] = messageOf(error).split('\n')
    throw invalidFile(`${file}: its aliases cannot be expanded: ${reason}.`, 'Write the aliased parts out.')
  }
}
