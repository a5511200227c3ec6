import { styleText } from 'node:util'
import { printable } from '../lib/text.js'

export type Colour = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold'

/** Text, or text in a colour. */
export type Span = string | { text: string; colour: Colour }
export type Line = Span | Span[]

export function paint(colour: Colour, text: string): Span {
  return { text, colour }
}

export const GOOD = paint('green', '✓')
export const BAD = paint('red', '✗')

/** Results go to stdout. */
export function print(lines: Line[]): void {
  write(process.stdout, lines)
}

/** Progress and messages go to stderr. */
export function tell(lines: Line[]): void {
  write(process.stderr, lines)
}

/** All text for people passes through here, so none of it can carry escape codes. Node sees to NO_COLOR. */
export function render(stream: NodeJS.WriteStream, line: Line): string {
  const renderSpan = (span: Span): string =>
    typeof span === 'string' ? printable(span) : styleText(span.colour, printable(span.text), { stream })
  return [line].flat().map(renderSpan).join('')
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`
  const seconds = Math.round(milliseconds / 1000)
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`
}

function write(stream: NodeJS.WriteStream, lines: Line[]): void {
  if (lines.length > 0) stream.write(lines.map((line) => `${render(stream, line)}\n`).join(''))
}
