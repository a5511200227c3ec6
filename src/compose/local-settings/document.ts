// The YAML document that sitectl keeps at the end of the override file. Compose merges it last, so it wins.
import { isScalar, isSeq } from 'yaml'
import { groupBy } from '../../lib/lists.js'
import { yamlJson } from '../../lib/text.js'
import { MARK, OWN_MARK } from './marks.js'
import { editDocuments, lineEnding, parseDocuments, removeKeys, type Source } from './yaml.js'

/** One value of the Compose model, such as `name` or `services.db.image`. The value is literal. */
export interface LocalSetting {
  path: string[]
  /** A list replaces the one in the Compose files, and null removes a value. */
  value: string | unknown[] | null
  /** It is one of the checkout's own values, which sitectl keeps in step with the Compose files. */
  isOwn?: boolean
}

export interface Parts {
  /** The file without sitectl's document. `undefined` when sitectl created the file and it holds nothing else. */
  userText: string | undefined
  settings: LocalSetting[]
}

const HEADER = '--- # Local settings, written by sitectl.'
/** In the header when the user's text did not end in a line end, or was an empty file. */
const LINE_END_ADDED = ' It also added the line end above.'
/** From the header to the next document, or the end of the file. */
const DOCUMENT = new RegExp(`(?<=^\ufeff?|\\n)${HEADER}(${LINE_END_ADDED})? *\\r?\\n([^]*?)(?:(?<=\\n)(?=---\\s)|$)`)

/** Takes sitectl's settings out of the file. Whatever a person wrote in that document stays, as a document of theirs. */
export function splitLocalSettings({ path, text }: Source): Parts {
  const found = text === undefined ? null : DOCUMENT.exec(text)
  if (text === undefined || !found) return { userText: text, settings: [] }
  // An error must name its line in the whole file.
  parseDocuments({ path, text })
  const [whole, lineEndAdded, body = ''] = found
  const settings: LocalSetting[] = []
  const added = editDocuments({ path, text: `---${lineEnding(text)}${body}` }, ({ contents }) =>
    removeKeys(contents, (keys, { value: node }) => {
      if (!(isScalar(node) || isSeq(node)) || !node.comment?.startsWith(MARK)) return false
      const value = isSeq(node)
        ? node.toJSON()
        : node.tag === '!reset'
          ? null
          : String(node.source).replaceAll('$$', '$')
      settings.push({ path: keys, value, ...(node.comment.startsWith(OWN_MARK) && { isOwn: true }) })
      return true
    }),
  ).replace(new RegExp(`^#(${OWN_MARK}|${MARK}) *(\\r?\\n|$)`, 'gm'), '')
  const before = text.slice(0, found.index)
  const after = (/^---\s*$/.test(added) ? '' : added) + text.slice(found.index + whole.length)
  const joined = before + after
  const isCreated = !lineEndAdded && /^\ufeff?$/.test(joined)
  const userText = isCreated ? undefined : lineEndAdded && after === '' ? before.replace(/\r?\n$/, '') : joined
  // Joined or merged files can hold more than one such document.
  const rest = splitLocalSettings({ path, text: userText })
  return { userText: rest.userText, settings: [...settings, ...rest.settings] }
}

/** Whether sitectl made the file, and each line is an own value or a key above one. */
export function holdsOnlyOwnValues(text = ''): boolean {
  const [header, ...lines] = text.split('\n').slice(0, -1)
  const isOwn = (line: string, index: number): boolean => {
    const indent = /^( *)[\w.-]+:$/.exec(line)?.[1]
    return indent === undefined
      ? /^ *[\w.-]+: [^#]*#$/.test(line.replace(OWN_MARK, '')) && line.endsWith(OWN_MARK)
      : lines[index + 1]?.startsWith(`${indent}  `) === true
  }
  return header === HEADER && text.endsWith('\n') && lines.length > 0 && lines.every(isOwn)
}

/** The file's text. Of two settings with one path, the later wins. */
export function joinLocalSettings({ userText, settings }: Parts): string | undefined {
  if (settings.length === 0) return userText
  const header = userText === undefined || userText.endsWith('\n') ? [HEADER] : ['', HEADER + LINE_END_ADDED]
  return (userText ?? '') + [...header, ...linesFor(settings, 0), ''].join(lineEnding(userText ?? ''))
}

export function addLocalSettings(source: Source, added: LocalSetting[]): string | undefined {
  const { userText, settings } = splitLocalSettings(source)
  return joinLocalSettings({ userText, settings: [...settings, ...added] })
}

export function escapeDollars(value: string): string {
  return value.replaceAll('$', () => '$$')
}

/** Quotes keep `1.10` and `no` as text. */
function linesFor(settings: LocalSetting[], depth: number): string[] {
  return [...groupBy(settings, ({ path }) => path[depth] ?? '')].flatMap(([name, group]) => {
    const isPlain = /^[a-z_][\w.-]*$/i.test(name) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(name)
    const key = `${'  '.repeat(depth)}${isPlain ? name : yamlJson(name)}:`
    const last = group.findLast(({ path }) => path.length === depth + 1)
    return last
      ? [`${key} ${valueText(last.value)} #${last.isOwn ? OWN_MARK : MARK}`]
      : [key, ...linesFor(group, depth + 1)]
  })
}

function valueText(value: LocalSetting['value']): string {
  if (value === null) return '!reset null'
  return typeof value === 'string' ? yamlJson(escapeDollars(value)) : `!override ${yamlJson(value)}`
}
