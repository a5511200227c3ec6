import { basename, dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { flagValues, splitArguments } from '../compose/arguments.js'
import { BASE_NAMES } from '../compose/files.js'
import { shortPath } from '../lib/files.js'
import { unique, uniqueBy } from '../lib/lists.js'
import { readSmallText } from './small-text.js'

// What a project's own instructions tell a new user to type. It is a stranger's text, so only plain words are taken.

export interface GuideLine {
  text: string
  /** The file, relative to the checkout, and its line. */
  file: string
  line: number
  /** It is from a README or the top of a Compose file, and not from further reading. */
  primary: boolean
}

export interface GuideCall extends GuideLine {
  files: string[]
  verb: string
  flags: string[]
  /** The services of an `up`, or the service and command of a `run` or `exec`. */
  words: string[]
}

const ABOUT_SETUP =
  /install|set.?up|setting|start|docker|compose|usage|run|develop|deploy|local|first|init|tl.?dr|bring|try|demo|host/i
const ABOUT_LATER =
  /upgrad|updat|test|lint|troublesh|backup|restor|reset|clean|useful|commands|faq|migrat|debug|optional|advanced|tips/i
const TAKES_VALUE = /^(-[euwvpl]|--(env|user|workdir|volume|publish|name|entrypoint|label|index|scale|pull|profile))$/
const MOST_DOCS = 60

/** The commands in the set-up parts of the READMEs, and in the comment at the top of the Compose file. */
export function readGuides(dir: string, composeFiles: string[]): GuideLine[] {
  const folders = unique([dir, ...composeFiles.map((file) => dirname(file))])
  const readmes = folders.flatMap((cwd) => find(cwd, ['{readme,install}{,.md,.markdown,.txt}']))
  const primary = [
    ...readmes.flatMap((file) => commandsInMarkdown(dir, file, true)),
    ...composeFiles.slice(0, 1).flatMap((file) => commandsInHeader(dir, file)),
  ]
  if (callsFor(primary, composeFiles).some(({ verb }) => verb === 'up')) return primary
  const docs = find(dir, ['doc{,s}/**/*.md']).filter((file) => {
    const path = shortPath(dir, file)
    return /install|set.?up|start/i.test(path) && !ABOUT_LATER.test(path)
  })
  return [...primary, ...docs.slice(0, MOST_DOCS).flatMap((file) => commandsInMarkdown(dir, file, false))]
}

/** The commands that are quoted in the comment at the top of a file. */
export function commandsInHeader(dir: string, file: string): GuideLine[] {
  const lines = readSmallText(file).split(/\r?\n/)
  const end = lines.findIndex((line) => !/^\s*(#|---|$)/.test(line))
  return lines.slice(0, end === -1 ? undefined : end).flatMap((line, index) => {
    const quoted = /(?:^|\s)(['"`])(\S.*?)\1/.exec(line)?.[2]
    const text = quoted ?? /docker[ -]compose .*/.exec(line)?.[0]
    return text ? [{ text, file: shortPath(dir, file), line: index + 1, primary: true }] : []
  })
}

export function composeCallsIn(lines: GuideLine[]): GuideCall[] {
  return lines.flatMap((line) => {
    const typed = /^(?:sudo )?docker[ -]compose (.*)/.exec(line.text)?.[1] ?? ''
    const { flags: globalFlags, verb, rest } = splitArguments(typed.split(/\s+/))
    if (!verb) return []
    const isFlag = (word: string, index: number): boolean =>
      word.startsWith('-') || TAKES_VALUE.test(rest[index - 1] ?? '')
    const first = rest.findIndex((word, index) => !isFlag(word, index))
    const own = verb === 'up' || first === -1 ? rest : rest.slice(0, first)
    const words = verb === 'up' ? rest.filter((word, index) => !isFlag(word, index)) : rest.slice(own.length)
    return [{ ...line, verb, files: flagValues(globalFlags, '--file', '-f'), flags: own.filter(isFlag), words }]
  })
}

/** The calls that are about these Compose files, and not about another stack in the same repository. */
export function callsFor(lines: GuideLine[], [first = '']: string[]): GuideCall[] {
  const calls = composeCallsIn(lines)
  const namesIt = ({ files }: GuideCall): boolean => files.some((file) => basename(file) === basename(first))
  const isDefault = BASE_NAMES.includes(basename(first)) || !calls.some(({ files }) => files.length > 0)
  const own = calls.filter(
    (call) => namesIt(call) || (call.files.length === 0 && (isDefault || first.endsWith(call.file))),
  )
  return uniqueBy(own, ({ verb, words }) => [verb, ...words].join(' '))
}

function commandsInMarkdown(dir: string, path: string, primary: boolean): GuideLine[] {
  const file = shortPath(dir, path)
  const found: GuideLine[] = []
  let headings: string[] = []
  let inCode = false
  let begun = ''
  for (const [index, line] of readSmallText(path).split(/\r?\n/).entries()) {
    const [, marks, title = ''] = (!inCode && /^(#{1,6})\s+(.*)/.exec(line)) || []
    if (marks)
      headings = [...headings.slice(0, marks.length - 1), ...Array(6).fill('')].toSpliced(marks.length - 1, 6, title)
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode
    // The first heading is the project's name.
    const sections = headings.slice(1).filter(Boolean)
    const isSetup = sections.length === 0 || sections.some((each) => ABOUT_SETUP.test(each))
    if (!isSetup || sections.some((each) => ABOUT_LATER.test(each))) continue
    const isCode = inCode || (/^( {4}|\t)/.test(line) && !line.includes('`'))
    const texts = isCode ? [begun + line.trim()] : [...line.matchAll(/`([^`]+)`/g)].map(([, text = '']) => text)
    begun = isCode && line.endsWith('\\') ? `${texts.join().slice(0, -1)} ` : ''
    for (const text of begun ? [] : texts.flatMap((each) => each.replace(/^[$>] |\s+#.*/g, '').split(/&&|;/)))
      found.push({ text: text.trim().replace(/\s+/g, ' '), file, line: index + 1, primary })
  }
  return found
}

function find(cwd: string, patterns: string[]): string[] {
  return globSync(patterns, { cwd, caseSensitiveMatch: false, followSymbolicLinks: false, expandDirectories: false })
    .sort()
    .map((path) => join(cwd, path))
}
