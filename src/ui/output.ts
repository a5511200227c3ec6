import { styleText } from 'node:util'
import { printable } from '../lib/text.js'
import { wrapLine } from './wrap.js'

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

/** All text for people passes through here, so none of it can carry escape codes. Node handles NO_COLOR. */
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

export function size(bytes: number): string {
  const units = ['byte', 'kilobyte', 'megabyte', 'gigabyte', 'terabyte']
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1)
  const unitDisplay = power === 0 ? 'long' : 'short'
  const format = { style: 'unit', unit: units[power], unitDisplay, maximumSignificantDigits: 3 } as const
  return (bytes / 1000 ** power).toLocaleString('en', format)
}

function write(stream: NodeJS.WriteStream, lines: Line[]): void {
  // A pipe gets whole lines. Text of several lines is a file or a script, and is laid out already.
  const fit = (text: string): string => (stream.columns && !text.includes('\n') ? wrapLine(text, stream.columns) : text)
  if (lines.length > 0) stream.write(lines.map((line) => `${fit(render(stream, line))}\n`).join(''))
}
