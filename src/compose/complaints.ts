import { SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { abridge, linesOf } from '../lib/text.js'

// The only code that reads Compose's error text.

/** Why Compose refuses to load a project. */
export interface Complaint {
  /** Compose's own words, less any secret value. */
  text: string
  /** The same without warnings, except that variables are unset, which is often the cause. */
  reason: string
  /** `malformed` is broken YAML or a misspelt key. No variable can fix that, nor an `inconsistent` project. */
  kind: 'malformed' | 'inconsistent' | 'needs-values' | 'other'
  missingEnvFiles: string[]
  requiredVariables: string[]
  hasCycle: boolean
  undefinedDependency: { from: string; to: string } | undefined
  /** The keys in the Compose file that it is about, as far as it says. */
  keys: string[]
  remedy: string | undefined
}

const UNSET_VARIABLE = /^warning: The "(.*)" variable is not set\b.*\n?/gm

/** In both lists, the first match wins. */
const KINDS: [RegExp, Complaint['kind']][] = [
  [/(^|\s)yaml: |go-yaml|additional propert(y|ies) '?[\w.-]+'? (is )?not allowed/i, 'malformed'],
  [/dependency cycle|undefined (service|volume|network|secret|config)/, 'inconsistent'],
  [/env file|variable|interpolat|invalid (spec|proto)|No value is set/, 'needs-values'],
]

const REMEDIES: [RegExp, string][] = [
  [
    /project name must not be empty/,
    "The folder's name gives no project name. Set one in .env, in a-z and 0-9: COMPOSE_PROJECT_NAME=mysite",
  ],
  [/invalid project name/, 'Correct COMPOSE_PROJECT_NAME, or "name" in the Compose file.'],
  [/set by COMPOSE_FILE/, 'Correct or remove COMPOSE_FILE, in .env or in the shell. A ":" separates its files.'],
  [/invalid URL escape/, 'This Compose cannot work below a folder with "%" in its name. Rename that folder.'],
  [/unexpected character "(\uFFFD|\\x00)|invalid .*UTF-8/, 'Save the file named above with the encoding UTF-8.'],
  [
    /env file .* not found|couldn't find env file/,
    'Create that file, or declare it under init_artifacts so that up does. sitectl init finds its example, if there is one.',
  ],
  [
    /required variable|^(invalid |no port|error while interpolating).*No value is set/s,
    'Set the variables in .env. If the project has an example of it, sitectl init proposes to copy that.',
  ],
]

export function readComplaint(stderr: string): Complaint {
  const text = withShortWarnings(readable(stderr))
  const all = (pattern: RegExp): string[] => unique([...text.matchAll(pattern)].flatMap((match) => match[1] ?? []))
  const first = <T>(table: [RegExp, T][]): T | undefined => table.find(([pattern]) => pattern.test(text))?.[1]
  const [, from, to] = /service "([^"]+)" depends on undefined service "?([^":\s]+)/.exec(text) ?? []
  const [service] = all(/service "([^"]+)"/g)
  const [path] = all(/\b((?:services|volumes|networks|secrets|configs)(?:\.(?!ya?ml\b)[\w-]+)+)/g)
  return {
    text,
    reason: text.replace(/^warning: (?!No value is set).*\n?/gm, '').trimEnd(),
    kind: first(KINDS) ?? 'other',
    missingEnvFiles: all(/env file (\/.+?) not found/g),
    requiredVariables: all(/required variable "?(\w+)"? is missing a value/g),
    hasCycle: text.includes('dependency cycle'),
    undefinedDependency: from && to ? { from, to } : undefined,
    keys: path?.split('.') ?? (service ? ['services', service] : []),
    remedy: first(REMEDIES),
  }
}

/** Compose names a file by its whole path, or by its name before a line number. */
export function mentionsFile({ text }: Complaint, file: string): boolean {
  return text.includes(file) || text.includes(`${file.slice(file.lastIndexOf('/'))}:`)
}

export function complaintError({ text, remedy }: Pick<Complaint, 'text' | 'remedy'>): SitectlError {
  return new SitectlError('Compose cannot load this project.', {
    code: 'ComposeInvalid',
    details: linesOf(text),
    advice: [remedy ?? 'Correct the file named above, then check it with: sitectl compose config --quiet'],
  })
}

/** Compose warns at each use of an unset variable, which can bury its reason under hundreds of lines. */
function withShortWarnings(text: string): string {
  const unset = unique([...text.matchAll(UNSET_VARIABLE)].map(([, name = '']) => name))
  const summary = unset.length > 0 ? [`warning: No value is set for ${abridge(unset)}.`] : []
  return [...unique(linesOf(text.replace(UNSET_VARIABLE, ''))), ...summary].join('\n')
}

function readable(stderr: string): string {
  return (
    stderr
      .replace(
        /^time="[^"]*" level=(\w+) msg="(.*)"$/gm,
        (_, level, text) => `${level}: ${text.replace(/\\(.)/g, '$1')}`,
      )
      // Compose quotes the line of an env file that it cannot parse, and that may be a password.
      .replace(/(in variable name|unterminated quoted value) .*/g, '$1')
      .replace(/(Invalid template): .*/g, '$1')
      .trim()
  )
}
