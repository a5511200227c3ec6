import { existsSync, readdirSync } from 'node:fs'
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path'
import type { Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { abridge, commandText } from '../lib/text.js'
import { readEnvFiles } from './env-file.js'

// Both lists are in Compose's order of preference; it loads only the first match of each.
export const BASE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml']
export const OVERRIDE_NAMES = [
  'compose.override.yml',
  'compose.override.yaml',
  'docker-compose.override.yml',
  'docker-compose.override.yaml',
]
const NEW_OVERRIDE_NAME = 'docker-compose.override.yml'

export interface ComposeFiles {
  /** The files that Compose loads, in order. Empty when the checkout has none. */
  loaded: string[]
  /** The override file in use, or the place for one. It need not exist, nor be among `loaded`. */
  override: string
  /** COMPOSE_FILE chose the files, which turns Compose's own search off. */
  listed: boolean
}

export function composeFiles(target: Target, settings = composeSettings(target)): ComposeFiles {
  const { dir } = target
  const found = findOverride(dir)
  const fallback = found ?? join(dir, NEW_OVERRIDE_NAME)
  if (settings.COMPOSE_FILE !== undefined) {
    const names = settings.COMPOSE_FILE.split(settings.COMPOSE_PATH_SEPARATOR || delimiter)
    const loaded = names.map((name) => resolve(dir, name))
    const override = loaded.findLast((file) => OVERRIDE_NAMES.includes(basename(file))) ?? fallback
    return { loaded, override, listed: true }
  }
  const base = firstExisting(dir, BASE_NAMES)
  return { loaded: base ? [base, ...(found ? [found] : [])] : [], override: fallback, listed: false }
}

/** The variables that make Compose load these files, and then the override file if there is one. */
export function fileList(dir: string, files: string[]): Record<string, string> {
  const listed = [...files, findOverride(dir) ?? []].flat()
  // Relative paths keep a colon in the checkout's own path out of the list.
  return listVariables(unique(listed.map((file) => relative(dir, resolve(dir, file)))))
}

export function listVariables(files: string[]): Record<string, string> {
  const separator = files.some((file) => file.includes(delimiter)) ? '\n' : delimiter
  return { COMPOSE_FILE: files.join(separator), COMPOSE_PATH_SEPARATOR: separator }
}

export function findOverride(dir: string): string | undefined {
  return firstExisting(dir, OVERRIDE_NAMES)
}

/** The files from which Compose takes variables for interpolation, and its own settings. */
export function envFiles({ dir, env }: Target): string[] {
  if (env.COMPOSE_ENV_FILES) return env.COMPOSE_ENV_FILES.split(',').map((name) => resolve(dir, name))
  // It also reads the one beside the first Compose file, which gives way to the one where it runs.
  const [first = '.'] = env.COMPOSE_FILE?.split(env.COMPOSE_PATH_SEPARATOR || delimiter) ?? []
  return unique([resolve(dir, dirname(first), '.env'), join(dir, '.env')])
}

/** The variables from which Compose takes its own settings (COMPOSE_*). */
export function composeSettings(target: Target): NodeJS.ProcessEnv {
  return { ...readEnvFiles(envFiles(target), target.env), ...target.env }
}

export function noComposeFileError(dir: string): SitectlError {
  const names = unlessMissing(dir, (path) => readdirSync(path)) ?? []
  const likely = names.filter((name) => /compose.*\.ya?ml$/i.test(name) && !OVERRIDE_NAMES.includes(name)).sort()
  return new SitectlError(`There is no Compose file in ${dir}.`, {
    code: 'ComposeFileMissing',
    details: likely.length > 0 ? [`Compose does not look for these names by itself: ${abridge(likely, 8)}`] : [],
    advice: [
      `Add a compose.yaml there, or name the file: ${commandText(['sitectl', 'init', '--file', likely[0] ?? 'path/to/file.yaml'])}`,
    ],
  })
}

function firstExisting(dir: string, names: string[]): string | undefined {
  return names.map((name) => join(dir, name)).find((file) => existsSync(file))
}
