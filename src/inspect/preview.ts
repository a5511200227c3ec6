import { existsSync } from 'node:fs'
import { devNull } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { BASE_NAMES, OVERRIDE_NAMES } from '../compose/files.js'
import { readModel } from '../compose/load.js'
import type { Model, Service } from '../compose/model.js'
import { askCompose, type ComposeProject, withEnvFiles, withFiles, withVariables } from '../compose/project.js'
import { statIfPresent } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { linesOf, yamlJson } from '../lib/text.js'
import { expandVariables } from '../lib/variables.js'
import { generatedKeysOf } from '../plugins/artifact-schema.js'
import type { Artifact } from '../site/artifacts/kind.js'

/** A project that loads as it will after init, although nothing has been written. */
export interface Preview {
  project: ComposeProject
  /** The model with its variables as they are typed. Compose cannot read every project in that way. */
  raw: Model | undefined
  envFiles: ServiceEnvFile[]
  /** Variables that Compose requires and nothing sets. They have a made-up value here. */
  unset: { name: string; keys: string[] }[]
}

export interface ServiceEnvFile {
  /** Unknown where Compose gives no raw model. */
  service?: string
  file: string
  required: boolean
  /** What is read in its place: the file itself or its example. */
  source: string | undefined
}

type RawService = Service & { env_file?: (string | { path: string; required?: boolean | string })[] | string }

/** It is valid as a port, a tag, a number and a name. */
const MADE_UP_VALUE = '1'
/** Compose names one missing variable in each run. */
const MOST_UNSET = 25

export async function previewProject(plain: ComposeProject, artifacts: Artifact[]): Promise<Preview> {
  const sourceOf = (file: string): string | undefined => sourceFor(plain.dir, artifacts, file)
  const base = withComposeExamples(withSettings(plain, artifacts, sourceOf), artifacts, sourceOf)
  if (base.files.loaded.length === 0) return { project: base, raw: undefined, envFiles: [], unset: [] }

  const { model: raw } = await readModel(base, { raw: true })
  const envFiles: ServiceEnvFile[] = Object.entries(raw?.services ?? {}).flatMap(([service, config]) =>
    envFilesOf(base, config).map((each) => ({ ...each, service, source: sourceOf(each.file) })),
  )
  const lacking = envFiles.flatMap(({ file, service }) => (service && !existsSync(file) ? [service] : []))
  let project = withEnvFileExamples(base, unique(lacking), envFiles)
  const unset: Preview['unset'] = []
  const awaitsCommands = artifacts.some(({ fault, file }) => fault && project.envFiles.includes(file))
  const mayRequire = !awaitsCommands && (!raw || /\$\{\w+:?\?/.test(JSON.stringify(raw)))
  while (mayRequire && unset.length < MOST_UNSET) {
    const { complaint } = await readModel(project)
    const names = complaint?.requiredVariables.filter((name) => !project.env[name]) ?? []
    const [file] = envFiles.length === 0 ? (complaint?.missingEnvFiles ?? []) : []
    if (names.length > 0) {
      unset.push(...names.map((name) => ({ name, keys: complaint?.keys ?? [] })))
      project = withVariables(project, Object.fromEntries(names.map((name) => [name, MADE_UP_VALUE])))
    } else if (file) {
      // Nothing tells which services read it, so all go without their env files.
      envFiles.push({ file, required: true, source: sourceOf(file) })
      const { stdout } = await askCompose(project, ['--profile', '*', 'config', '--services'])
      project = withEnvFileExamples(project, linesOf(stdout), [])
    } else break
  }
  return { project, raw, envFiles, unset }
}

/** Those that an active service may read. */
export function activeEnvFiles({ envFiles }: Preview, { services }: Model): ServiceEnvFile[] {
  return envFiles.filter(({ service }) => service === undefined || Object.hasOwn(services, service))
}

/** The value of a generated key in a preview. It shows which services get that key. */
export function markerOf(key: string): string {
  return `generated0${key}0value`
}

function sourceFor(dir: string, artifacts: Artifact[], file: string): string | undefined {
  const { copy_from, generate } = artifacts.find((each) => each.fault && each.file === file) ?? {}
  const example = copy_from && resolve(dir, copy_from)
  if (example && statIfPresent(example)?.isFile()) return example
  return statIfPresent(file)?.isFile() ? file : generate ? devNull : undefined
}

function withSettings(
  project: ComposeProject,
  artifacts: Artifact[],
  sourceOf: (file: string) => string | undefined,
): ComposeProject {
  const own = artifacts.filter(({ file }) => project.envFiles.includes(file))
  const markers = own.flatMap(generatedKeysOf).map(({ key, same_as = key }) => [key, markerOf(same_as)])
  const marked = withVariables(project, Object.fromEntries(markers))
  if (!own.some(({ fault, file }) => fault && sourceOf(file))) return marked
  const isDeclared = (file: string): boolean => own.some((each) => each.file === file)
  return withEnvFiles(
    marked,
    project.envFiles.flatMap((file) => sourceOf(file) ?? (isDeclared(file) ? file : [])),
  )
}

/** The Compose file itself, or the override file, may be a copy. */
function withComposeExamples(
  project: ComposeProject,
  artifacts: Artifact[],
  sourceOf: (file: string) => string | undefined,
): ComposeProject {
  const { dir, files } = project
  const pending = artifacts.filter(({ fault, file }) => fault && sourceOf(file)).map(({ file }) => file)
  const found = files.listed ? [] : pending.filter((file) => dirname(file) === dir)
  const wanted = [
    ...(files.loaded.length > 0 ? files.loaded : found.filter((file) => BASE_NAMES.includes(basename(file)))),
    ...found.filter((file) => OVERRIDE_NAMES.includes(basename(file))),
  ]
  if (!wanted.some((file) => pending.includes(file))) return project
  return withFiles(
    project,
    wanted.map((file) => sourceOf(file) ?? file),
  )
}

/** Only the raw model names env files. One whose path has a variable without a value cannot be known. */
function envFilesOf(
  { dir, settings }: ComposeProject,
  { env_file = [] }: RawService,
): Pick<ServiceEnvFile, 'file' | 'required'>[] {
  return [env_file].flat().flatMap((each) => {
    const { path, required } = typeof each === 'string' ? { path: each, required: true } : each
    // The checkout's own path may hold a "$", which is no variable.
    const typed = path.startsWith(`${dir}/`) ? path.slice(dir.length + 1) : path
    const uses = [...typed.matchAll(/\$\{?(\w+)(:?[-+])?/g)]
    if (uses.some(([, name = '', fallback]) => !fallback && !settings[name])) return []
    const expanded = expandVariables(typed, (name) => settings[name])
    return [{ file: resolve(dir, expanded), required: String(required) !== 'false' }]
  })
}

/** Gives these services the example of each env file that they lack, or nothing in its place. */
function withEnvFileExamples(project: ComposeProject, services: string[], envFiles: ServiceEnvFile[]): ComposeProject {
  if (services.length === 0) return project
  const lines = services.map((name) => {
    const sources = envFiles.flatMap(({ service, source }) =>
      service === name && source && source !== devNull ? [source.split('$').join('$$')] : [],
    )
    return `  ${yamlJson(name)}: { env_file: !override ${yamlJson(sources)} }`
  })
  return { ...project, standIn: { file: join(project.dir, '-'), text: ['services:', ...lines, ''].join('\n') } }
}
