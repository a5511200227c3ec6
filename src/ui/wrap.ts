import { stripVTControlCharacters } from 'node:util'

const PROGRAM = '(?:sitectl|docker|sudo|git|npm|cd|cp|mv|rm|rmdir|mkdir|touch|chmod|chown|sed|echo|printf|export|unset)'
/** A command to paste runs to the end of its line. It follows a colon or a prompt, or stands alone, and has no full stop. */
const FINAL_COMMAND = new RegExp(`(?<=^ *)\\$ .*|(?<=: |→ |^ +)(?:\\w+=\\S* )*${PROGRAM} .*(?<!\\w\\.)$`)
/** A command inside a sentence ends at the next punctuation mark. */
const PIECE = new RegExp(`\\s*(?:\\b${PROGRAM} .{1,45}?(?:[,;:.](?= |$)|$)|\\S+)`, 'g')
/** What stands before the text: a mark, a number, or the first columns of a table. */
const MARGIN = /^(?:.{0,28}\S {2,}(?=\S)| *(?:[→✓✗!-] |\d+\. )?)/

/** Breaks a line between words so that it fits. A command is never broken, or it could not be pasted. */
export function wrapLine(line: string, columns: number): string {
  const text = stripVTControlCharacters(line)
  if (text.length <= columns) return line
  const margin = MARGIN.exec(text)?.[0] ?? ''
  const indent = ' '.repeat(Math.max(margin.length, 2))
  const breaks = breaksIn(text, margin.length, indent.length, columns)
  // Colour codes hold no spaces, so the same spaces are found in the coloured line by counting.
  const spaces = [...text.matchAll(/ /g)].map(({ index }) => index)
  let count = 0
  return line.replace(/ /g, () => (breaks.has(spaces[count++] ?? -1) ? `\n${indent}` : ' '))
}

/** The offsets of the spaces that become line breaks. */
function breaksIn(text: string, margin: number, indent: number, columns: number): Set<number> {
  const commandAt = FINAL_COMMAND.exec(text)?.index ?? text.length
  const prose = text.slice(margin, commandAt).trimEnd()
  const pieces = [...(prose.match(PIECE) ?? []), text.slice(margin + prose.length)]
  const breaks = new Set<number>()
  let [offset, column] = [margin, margin]
  for (const piece of pieces) {
    const gap = piece.search(/[^ ]/)
    if (gap > 0 && column + piece.length > columns) {
      breaks.add(offset + gap - 1)
      column = indent - gap
    }
    offset += piece.length
    column += piece.length
  }
  return breaks
}
