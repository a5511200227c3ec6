import { dirname, join, resolve } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { unique } from '../../lib/lists.js'
import { BASE_NAMES, findOverride } from '../files.js'
import type { ComposeProject } from '../project.js'
import { certainPath, certainValue } from './certain-values.js'
import { Doubt, describeFile } from './inputs.js'

// This only lists what Compose might read. Too much costs a needless call of Compose; too little would be a fault.

const MOST_VISITS = 1000
/** The global flags that name no file. */
const HARMLESS_FLAG = /^(--profile|--project-name|-p|--progress|--ansi|--compatibility|--all-resources)(=|$)|^[^-]/
const REMOTE = /^(\w+:\/\/|[\w.-]+@|github\.com\/)/

export interface FoundInputs {
  /** With the text that each had. It also lists those whose absence matters. */
  files: Map<string, string | undefined>
  /** The variables that the Compose files ask for. */
  variables: string[]
}

interface Search extends FoundInputs {
  project: ComposeProject
  visited: Set<string>
}

interface Scope {
  /** A relative path starts from one of these. Which one has changed between versions of Compose. */
  folders: string[]
  /** The texts of the env files that may give variables here. */
  envTexts: string[]
  isNested: boolean
}

/** Throws when it cannot be sure to have found everything. */
export function findInputs(project: ComposeProject): FoundInputs {
  const { dir, files, flags, envFiles, standIn } = project
  const search: Search = { project, files: new Map(), variables: [], visited: new Set() }
  const [first] = files.loaded
  if (!first || !flags.every((flag) => HARMLESS_FLAG.test(flag))) throw new Doubt('Compose chooses the files')
  const folders = unique([dir, dirname(first)])
  const envTexts = unique([...envFiles, ...folders.map((folder) => join(folder, '.env'))]).map(
    (file) => note(search, file) ?? '',
  )
  for (const name of ['COMPOSE_FILE', 'COMPOSE_PATH_SEPARATOR']) certainValue(project, envTexts, name)
  const choosesEnvFiles = envTexts.some((text) => /COMPOSE_(ENV_FILES|DISABLE_ENV_FILE)/.test(text))
  if (choosesEnvFiles || project.env.COMPOSE_DISABLE_ENV_FILE) throw new Doubt('Compose chooses the env files')
  if (!files.listed) {
    const found = [
      BASE_NAMES.map((name) => join(dir, name)).filter((file) => note(search, file) !== undefined)[0],
      findOverride(dir),
    ]
    if (found.some((file) => file && !files.loaded.includes(file))) throw new Doubt('a file has just been added')
  }
  const scope = { folders, envTexts, isNested: false }
  for (const file of files.loaded) visit(search, [file], scope)
  if (standIn) visitText(search, standIn.text, scope)
  return search
}

function note({ files }: Search, path: string): string | undefined {
  if (!files.has(path)) files.set(path, describeFile(path).text)
  return files.get(path)
}

/** Reads a Compose file, which is in one of these places. */
function visit(search: Search, places: string[], outer: Scope): void {
  const existing = places.filter((place) => note(search, place) !== undefined)
  if (existing.length === 0) throw new Doubt('a Compose file is not on this machine')
  for (const file of existing) {
    const scope = { ...outer, folders: unique([...outer.folders, dirname(file)]) }
    const visitKey = JSON.stringify([file, scope])
    if (search.visited.has(visitKey)) continue
    if (search.visited.add(visitKey).size > MOST_VISITS) throw new Doubt('there are too many files')
    visitText(
      search,
      new TextDecoder('utf-8', { fatal: true }).decode(Buffer.from(note(search, file) ?? '', 'latin1')),
      scope,
    )
  }
}

function visitText(search: Search, text: string, scope: Scope): void {
  for (const document of documentsIn(text)) {
    noteVariables(search, document)
    for (const item of listOf(document.include)) visitInclude(search, item, scope)
    for (const service of Object.values(mapOf(document.services))) visitService(search, mapOf(service), scope)
  }
}

function visitInclude(search: Search, item: unknown, outer: Scope): void {
  const { path = item, project_directory, env_file } = mapOf(item)
  if (outer.isNested && (project_directory || env_file)) throw new Doubt('versions of Compose differ on these paths')
  const places = (typed: unknown): string[] => placesOf(search, typed, outer)
  const files = listOf(path).map(places)
  const found = (files[0] ?? []).filter((file) => note(search, file) !== undefined)
  const homes = project_directory ? places(project_directory) : found.map((file) => dirname(file))
  const envFiles = [...listOf(env_file).flatMap(places), ...homes.map((home) => join(home, '.env'))]
  const envTexts = unique([...outer.envTexts, ...envFiles.map((file) => note(search, file) ?? '')])
  for (const each of files)
    visit(search, each, { folders: unique([...outer.folders, ...homes]), envTexts, isNested: true })
}

function visitService(search: Search, service: Record<string, unknown>, scope: Scope): void {
  // Compose follows the symlinks in a watched path.
  const named = [service.env_file, service.label_file, mapOf(service.develop).watch].flatMap(listOf)
  for (const item of named) for (const place of placesOf(search, mapOf(item).path ?? item, scope)) note(search, place)
  const { file } = mapOf(service.extends)
  if (file) visit(search, placesOf(search, file, scope), scope)
}

function placesOf({ project }: Search, typed: unknown, { folders, envTexts }: Scope): string[] {
  if (typeof typed !== 'string') throw new Doubt('a path is no text')
  const path = certainPath(project, envTexts, typed)
  if (REMOTE.test(path)) throw new Doubt('a file is remote')
  // Compose takes "~" for the home folder in some keys only.
  const atHome = path.startsWith('~') ? [join(project.env.HOME ?? '', path.slice(1))] : []
  // After a symlink, ".." leads elsewhere for the system than in a tidied path.
  const asTyped = path.startsWith('/') ? [path] : []
  return unique([...atHome, ...asTyped, ...folders.map((folder) => resolve(folder, path))])
}

/** Notes each `$NAME`, and each bare name that takes its value from a variable. */
function noteVariables(search: Search, value: unknown, key?: string): void {
  if (typeof value === 'string') search.variables.push(...(value.match(/(?<=\$\{?)\w+/g) ?? []))
  if (key === 'environment' || key === 'args') {
    const bare = [
      ...listOf(value),
      ...Object.entries(mapOf(value)).map(([name, given]) => (given == null ? name : '=')),
    ]
    const names = bare.filter((item) => typeof item === 'string').filter((item) => !/^[^$]*=/.test(item))
    if (names.some((name) => name.includes('$'))) throw new Doubt('a variable gives the name of another')
    search.variables.push(...names)
  }
  if (typeof value !== 'object' || value === null) return
  for (const [name, each] of Object.entries(value)) noteVariables(search, each, name)
}

function documentsIn(text: string): Record<string, unknown>[] {
  // Compose's YAML library also ends a line at the first four of these, and decodes the last.
  if (/\r(?!\n)|[\u0085\u2028\u2029]|!!binary/.test(text)) throw new Doubt('YAML libraries differ on this text')
  return parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: 'silent' }).map((document) => {
    if (document.errors.length > 0) throw new Doubt('the YAML cannot be read')
    return mapOf(document.toJS({ maxAliasCount: 10_000 }))
  })
}

function listOf(value: unknown): unknown[] {
  return value == null ? [] : [value].flat()
}

function mapOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Record<string, unknown>) : {}
}
