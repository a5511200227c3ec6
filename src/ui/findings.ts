import type { Finding } from '../inspect/finding.js'
import { linesOf } from '../lib/text.js'
import { adviceLine } from './advice.js'
import { type Line, paint } from './output.js'

export function findingLines(findings: Finding[]): Line[] {
  return findings.flatMap(({ severity, rule, path, place, message, fix }) => [
    [
      paint(severity === 'error' ? 'red' : 'yellow', severity),
      ' ',
      paint('bold', rule),
      paint('dim', [place, path].map((part) => (part ? `  ${part}` : '')).join('')),
    ],
    ...linesOf(message).map((line) => `  ${line}`),
    adviceLine(fix),
    '',
  ])
}

/** "1 error and 2 warnings" */
export function tally(findings: Finding[]): string {
  return ['error', 'warning']
    .map((word) => ({ word, count: findings.filter(({ severity }) => severity === word).length }))
    .flatMap(({ word, count }) => (count > 0 ? [`${count} ${word}${count > 1 ? 's' : ''}`] : []))
    .join(' and ')
}
