import type { Finding } from '../inspect/finding.js'
import { groupBy } from '../lib/lists.js'
import { linesOf } from '../lib/text.js'
import { adviceLine } from './advice.js'
import { type Line, paint } from './output.js'

/** Advice on style would hide the rest, so it takes one line unless `all` is asked for. */
export function findingLines(findings: Finding[], { all = false } = {}): Line[] {
  const style = findings.filter(({ kind }) => kind === 'style' && !all)
  const counts = [...groupBy(style, ({ rule }) => rule)].map(([rule, group]) => `${group.length} ${rule}`)
  const summary = paint('dim', `Advice on style: ${counts.join(', ')}. To see it: sitectl validate --all`)
  return [...fullLines(findings.filter((each) => !style.includes(each))), ...(style.length > 0 ? [summary] : [])]
}

function fullLines(findings: Finding[]): Line[] {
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
