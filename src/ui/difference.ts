import { isUtf8 } from 'node:buffer'
import { basename } from 'node:path'
import { structuredPatch } from 'diff'
import { holdsSecret, soundsSecret } from '../lib/text.js'
import { type Line, paint } from './output.js'

/** Beyond this many changed lines, comparing gets slow and nobody reads the result. */
const MOST_CHANGES = 2000
const SETTING = /([\w.-]+)(["'\]]*[ \t]*(?:=>|[=:])[ \t]*)(?=\S)/g
const SECRET_FLAG = /(--[\w-]*(?:pass|password|secret|token)["']?,? +)\S+/g
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]*:)[^\s/$]+(?=@)/g

/**
 * The template's side of a `diff -u`, or a line that says why there is none. The site's own lines are only counted,
 * since no pattern can tell which of them hold a secret.
 */
export function fileDifference(path: string, ours: Buffer, theirs: Buffer): string[] {
  if (holdsOnlySecrets(path)) return ['(not shown, since the file may hold secrets)']
  if ([ours, theirs].some((content) => content.includes(0) || !isUtf8(content))) return ['(not UTF-8 text)']
  const decoder = new TextDecoder()
  const lines = textDifference(decoder.decode(ours), decoder.decode(theirs))
  let own = 0
  return lines.flatMap((line, index) => {
    if (!line.startsWith('-')) return line
    own += 1
    if (lines[index + 1]?.startsWith('-')) return []
    const count = own
    own = 0
    return `-(${count} ${count > 1 ? 'lines' : 'line'} of this site)`
  })
}

/** The values of settings with a secret's name are masked. */
export function textDifference(before: string, after: string): string[] {
  const plain = (text: string): string => text.replaceAll('\r\n', '\n')
  const patch = structuredPatch('', '', plain(before), plain(after), '', '', {
    context: 2,
    maxEditLength: MOST_CHANGES,
  })
  if (!patch) return ['(too many changes to show)']
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.map((line) => line.slice(0, 1) + masked(line.slice(1))),
  ])
}

export function differenceLines(difference: string[]): Line[] {
  const colourOf = (line: string) => (line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim')
  return difference.map((line) => paint(colourOf(line), `    ${line}`))
}

function holdsOnlySecrets(path: string): boolean {
  const name = basename(path)
  const isCode = /\.(md|sh|[cm]?[jt]s|php|py|rb|go|html|css|example|sample|dist)$/.test(name)
  return !isCode && (/(^|\.)env($|\.)|\.pem$/.test(name) || soundsSecret(path))
}

function masked(line: string): string {
  // The rest of the line goes, since the value's end cannot be told in every format. A bare variable is no secret.
  const isSecret = ({ 0: setting, 1: name = '', index }: RegExpExecArray): boolean =>
    holdsSecret(name) &&
    !/^(secrets|key|key_path)$/.test(name) &&
    !/^["']?\$(\w+|\{\w+(:?\?[^}]*)?\})["']?$/.test(line.slice(index + setting.length))
  const found = [...line.matchAll(SETTING)].find(isSecret)
  const cut = found ? `${line.slice(0, found.index + found[0].length)}***` : line
  return cut.replace(URL_PASSWORD, '***').replace(SECRET_FLAG, '$1***')
}
