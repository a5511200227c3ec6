import stringWidth from 'fast-string-width'
import { type Line, paint, type Span } from './output.js'

/** Columns are lined up by what shows, since cells are coloured only as they are written. */
export function tableLines(headings: string[], rows: Span[][]): Line[] {
  const widthOf = (cell: Span = ''): number => stringWidth(typeof cell === 'string' ? cell : cell.text)
  const all = [headings.map((heading) => paint('dim', heading)), ...rows]
  const widths = headings.map((_, column) => Math.max(...all.map((row) => widthOf(row[column]))))
  return all.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0)
    const padding = (cell: Span, column: number): string => ' '.repeat((widths[column] ?? 0) - widthOf(cell) + 2)
    return row.slice(0, last + 1).flatMap((cell, column) => (column === last ? [cell] : [cell, padding(cell, column)]))
  })
}
