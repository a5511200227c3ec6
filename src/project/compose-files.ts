import { existsSync, readFileSync } from 'node:fs'
import { basename, delimiter, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import type { Target } from '../docker/cli.js'
import { SitectlError } from '../errors.js'
import { statIfPresent, unlessMissing } from '../files.js'

// Both lists are in Compose's order of preference; it loads only the first match of each.
export const BASE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml']
const OVERRIDE_NAMES = [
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

export function composeFiles(target: Target): ComposeFiles {
  const { dir } = target
  const settings = composeSettings(target)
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

export function findOverride(dir: string): string | undefined {
  return firstExisting(dir, OVERRIDE_NAMES)
}

/** The files from which Compose takes variables for interpolation, and its own settings. */
export function envFiles({ dir, env }: Target): string[] {
  return (env.COMPOSE_ENV_FILES || '.env').split(',').map((name) => resolve(dir, name))
}

/** The variables from which Compose takes its own settings (COMPOSE_*), not yet interpolated. */
export function composeSettings(target: Target): NodeJS.ProcessEnv {
  return Object.assign({}, ...envFiles(target).map(readEnvFile), target.env)
}

export function readEnvFile(file: string): NodeJS.ProcessEnv {
  if (!statIfPresent(file)?.isFile()) return {}
  return parseEnv(new TextDecoder().decode(unlessMissing(file, (path) => readFileSync(path)))) as NodeJS.ProcessEnv
}

export function noComposeFileError(dir: string): SitectlError {
  return new SitectlError(`There is no Compose file in ${dir}.`, {
    code: 'ComposeFileMissing',
    advice: ['Add a compose.yaml there, or name the file in .env: COMPOSE_FILE=path/to/file.yaml'],
  })
}

function firstExisting(dir: string, names: string[]): string | undefined {
  return names.map((name) => join(dir, name)).find((file) => existsSync(file))
}
