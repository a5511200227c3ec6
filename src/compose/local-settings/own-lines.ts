// The lines that sitectl keeps in a checkout's env file. Each stands under a comment that repeats it, so that a line
// which somebody has edited is theirs.
import { assignmentsIn } from '../env-file.js'

const COMMENT = '# Set by sitectl for this checkout'
/** In the comment when the line above had no line end. */
const LINE_END_ADDED = ', with the line end above'
const OWN_LINE = new RegExp(
  String.raw`(\r?\n(?=${COMMENT}${LINE_END_ADDED}.*\r?\n.*\r?\n$))?(?<=^|\n|^\xef\xbb\xbf)${COMMENT}(?:${LINE_END_ADDED})?: (.*)\r?\n(\2(?:\r?\n|$))?`,
  'g',
)

/** The user's own bytes. */
export function withoutOwnLines(content: Buffer): Buffer {
  if (!content.includes(COMMENT)) return content
  const rest = content.toString('latin1').replace(OWN_LINE, (_, lineEnd = '', __, line) => (line ? '' : lineEnd))
  return Buffer.from(rest, 'latin1')
}

/** By key, the values as they are written. */
export function ownLinesIn(content: Buffer): Record<string, string> {
  const lines = [...content.toString('latin1').matchAll(OWN_LINE)].flatMap((match) =>
    match[3] ? [match[2] ?? ''] : [],
  )
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s)))
}

/** Each line comes right after the user's last one for its key, or else first, so that values built on it follow. */
export function withOwnLines(content: Buffer, written: Record<string, string>): Buffer {
  const bytes = withoutOwnLines(content)
  const assignments = assignmentsIn(bytes)
  const text = bytes.toString('latin1')
  const newline = /\r?\n/.exec(text)?.[0] ?? '\n'
  const placeOf = (key: string): number => {
    const last = assignments.findLast((each) => each.key === key)
    if (!last) return text.startsWith('\xef\xbb\xbf') ? 3 : 0
    return text.indexOf('\n', last.end) + 1 || text.length
  }
  const lines = Object.entries(written).map(([key, value]) => ({ at: placeOf(key), line: `${key}=${value}` }))
  const edited = lines
    .sort((a, b) => a.at - b.at)
    .reduceRight((result, { at, line }) => {
      const isOpen = at > 3 && text[at - 1] !== '\n'
      const comment = isOpen ? newline + COMMENT + LINE_END_ADDED : COMMENT
      return `${result.slice(0, at)}${comment}: ${line}${newline}${line}${newline}${result.slice(at)}`
    }, text)
  return Buffer.from(edited, 'latin1')
}
