// The YAML document that sitectl keeps at the end of the override file. Compose merges it last, so it wins.
import { isScalar } from 'yaml'
import { groupBy } from '../../lib/lists.js'
import { yamlJson } from '../../lib/text.js'
import { editDocuments, lineEnding, parseDocuments, removeKeys, type Source } from './yaml.js'

/** One value of the Compose model, such as `name` or `services.db.image`. The value is literal. */
export interface LocalSetting {
  path: string[]
  value: string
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
/** Ends each of sitectl's lines. People add to the end of a file, and what they add must stay theirs. */
const MARK = ' set by sitectl'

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
      if (!isScalar(node) || !node.comment?.startsWith(MARK)) return false
      settings.push({ path: keys, value: String(node.source).replaceAll('$$', '$') })
      return true
    }),
  ).replace(new RegExp(`^#${MARK} *(\\r?\\n|$)`, 'gm'), '')
  const before = text.slice(0, found.index)
  const after = (/^---\s*$/.test(added) ? '' : added) + text.slice(found.index + whole.length)
  const joined = before + after
  const isCreated = !lineEndAdded && /^\ufeff?$/.test(joined)
  const userText = isCreated ? undefined : lineEndAdded && after === '' ? before.replace(/\r?\n$/, '') : joined
  // Joined or merged files can hold more than one such document.
  const rest = splitLocalSettings({ path, text: userText })
  return { userText: rest.userText, settings: [...settings, ...rest.settings] }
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
    return last ? [`${key} ${yamlJson(escapeDollars(last.value))} #${MARK}`] : [key, ...linesFor(group, depth + 1)]
  })
}
