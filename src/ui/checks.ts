import type { Check } from '../inspect/doctor.js'
import { adviceLine } from './advice.js'
import { BAD, GOOD, type Line, paint, type Span } from './output.js'

const SIGNS: Record<Check['status'], Span> = {
  ok: GOOD,
  warning: paint('yellow', '!'),
  error: BAD,
  skipped: paint('dim', '-'),
}

export function checkLines(checks: Check[]): Line[] {
  const width = Math.max(...checks.map(({ name }) => name.length))
  return checks.flatMap(({ name, status, message, details, fix }) => [
    [SIGNS[status], ` ${name.padEnd(width)}  ${message}`],
    ...details.map((line) => paint('dim', `    ${line}`)),
    ...fix.map(adviceLine),
  ])
}
