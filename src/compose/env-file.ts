import { readBytesOrEmpty } from '../lib/files.js'
import { escapeRegExp } from '../lib/text.js'
import { expandVariables } from '../lib/variables.js'

// Compose has a dialect of its own, which dotenv parsers misread: "KEY: value", bare keys, values built on earlier ones.
// Files are scanned as Latin-1, where a character is a byte, so that an edit keeps every other byte in any encoding.

export interface Assignment {
  key: string
  /** As Compose reads it. A key without "=" has none: it takes its value from the shell. */
  value: string | undefined
  /** The value as it stands in the file, with its quotes. Empty in `KEY= # note`, though Compose reads the note. */
  written: string
  /** Counted from 1. */
  line: number
  /** Byte offsets: of the assignment, of its value, and of the end of both. */
  start: number
  valueStart: number
  end: number
}

type Choice = (assignment: Assignment) => boolean

const KEY = String.raw`(?:export[ \t]+)?(?<key>[\w.[\]\x80-\xff-]+)[ \t]*`
const VALUE = String.raw`"(?<double>(?:\\.|[^"\\])*)"|'(?<single>(?:\\.|[^'\\])*)'|(?<bare>[^\n]*)`
/** A byte order mark, a statement, or the rest of a line that is a comment or makes no sense. */
const TOKEN = new RegExp(
  String.raw`^\xef\xbb\xbf|${KEY}(?:[=:](?<gap>[ \t]*)(?:${VALUE})|(?=\r?\n|$))|[^ \t\r\n][^\n]*`,
  'gs',
)
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', $: '$$' }
/** Each line can double the one before it. */
const LONGEST_VALUE = 64 * 1024

/** The variables of these env files, as Compose reads them in the shell `env`. Whether they are valid is for it to say. */
export function readEnvFiles(files: string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const values = new Map<string, string>()
  for (const file of files) scan(readBytesOrEmpty(file), env, values)
  return Object.fromEntries(values)
}

/** In the file's order. Of a repeated key, the last one with a value counts. */
export function assignmentsIn(content: Buffer, env: NodeJS.ProcessEnv = {}): Assignment[] {
  return scan(content, env, new Map())
}

/**
 * Gives each key its value as literal text, wherever the file assigns it, and keeps every other byte. A new key goes at
 * the end, or before the first value that is built on it. `mayChange` can spare some assignments.
 */
export function withValues(content: Buffer, values: Record<string, string>, mayChange: Choice = () => true): Buffer {
  return Object.entries(values).reduce((edited, [key, value]) => withValue(edited, key, value, mayChange), content)
}

/** An edit would do more harm to a file in UTF-16, or with a quote that is never closed. Compose refuses both. */
export function isEditable(content: Buffer): boolean {
  if (content.includes(0) || hasOnlyReturns(content)) return false
  return assignmentsIn(content).every(({ written }) => /^(?!["'])|^(.).*\1$/s.test(written))
}

/** Whether its lines end in CR alone. Compose takes them all for one line, without a word. */
export function hasOnlyReturns(content: Buffer): boolean {
  return /^[^\n\r]*\r[^\n]+\n?$/.test(content.toString('latin1'))
}

/** Adds lines at the end, which end as the file's own lines do. */
export function withLines(content: Buffer, lines: Buffer[]): Buffer {
  if (lines.length === 0) return content
  const newline = newlineOf(content)
  const isOpen = !/(^(\xef\xbb\xbf)?|\n)$/.test(content.toString('latin1'))
  return Buffer.concat([content, ...(isOpen ? [newline] : []), ...lines.flatMap((line) => [line, newline])])
}

/** Matches a use of this variable in a value. */
export function referenceTo(key: string): RegExp {
  return new RegExp(String.raw`\$\{?${escapeRegExp(key)}(?!\w)`)
}

function withValue(content: Buffer, key: string, value: string, mayChange: Choice): Buffer {
  const all = assignmentsIn(content)
  const own = all.filter((each) => each.key === key && each.value !== undefined && mayChange(each))
  if (own.length > 0) {
    return own.reduceRight((edited, { written, valueStart, end }) => {
      // Without quotes, what follows on the line could become part of the value.
      const rest = content.toString('latin1', end).split('\n', 1).join().trim()
      const quote = /^["']/.exec(written)?.[0] ?? (rest !== '' && (value === '' || content[end] !== 0x20) ? "'" : '')
      return splice(edited, valueStart, end, Buffer.from(literal(value, quote)))
    }, content)
  }
  const line = Buffer.from(`${key}=${literal(value, '')}`)
  const reference = referenceTo(key)
  const user = all.find(({ written }) => !written.startsWith("'") && reference.test(written))
  if (!user) return withLines(content, [line])
  return splice(content, user.start, user.start, Buffer.concat([line, newlineOf(content)]))
}

function literal(value: string, quote: string): string {
  if (quote === '' && /^[\w@%+=:,./-]*$/.test(value)) return value
  if (quote !== '"' && !/['\\\r\n]/.test(value)) return `'${value}'`
  const escaped = value.replace(/["\\$]/g, '\\$&')
  return `"${escaped.replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`
}

function scan(content: Buffer, env: NodeJS.ProcessEnv, values: Map<string, string>): Assignment[] {
  const text = content.toString('latin1')
  const expand = (value: string): string =>
    value
      .split('$$')
      .map((part) => expandVariables(part, (name) => (Object.hasOwn(env, name) ? env[name] : values.get(name))))
      .join('$')
      .slice(0, LONGEST_VALUE)
  const assignments: Assignment[] = []
  for (const { 0: token, index: start, groups = {} } of text.matchAll(TOKEN)) {
    if (groups.key === undefined) continue
    const { gap = '', double, single, bare } = groups
    const key = decode(groups.key).trim()
    const unquoted = bare?.replace(/ #.*/s, '').replace(/(?<![ \t\r])[ \t\r]+$/, '')
    const value =
      double !== undefined
        ? expand(decode(double).replace(/\\([abfnrtv$"\\])/g, (_, mark) => ESCAPES[mark] ?? mark))
        : single !== undefined
          ? decode(single).replace(/\\(.)/gs, (pair, mark) => (mark === "'" ? mark : pair))
          : unquoted && expand(decode(unquoted).trim())
    if (value !== undefined) values.set(key, value)

    const quoted = double ?? single
    const rest = quoted === undefined ? (bare ?? '').length : quoted.length + 2
    const isNote = gap !== '' && bare?.startsWith('#')
    const valueStart = start + token.length - rest - (isNote ? gap.length : 0)
    const end = valueStart + (isNote ? 0 : (unquoted?.length ?? rest))
    const before = assignments.at(-1) ?? { line: 1, start: 0 }
    const line = before.line + text.slice(before.start, start).split('\n').length - 1
    assignments.push({ key, value, written: decode(text.slice(valueStart, end)), line, start, valueStart, end })
  }
  return assignments
}

function decode(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString()
}

function newlineOf(content: Buffer): Buffer {
  return Buffer.from(content[content.indexOf('\n') - 1] === 0x0d ? '\r\n' : '\n')
}

function splice(content: Buffer, start: number, end: number, added: Buffer): Buffer {
  return Buffer.concat([content.subarray(0, start), added, content.subarray(end)])
}
