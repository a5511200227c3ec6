import { existsSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { type Complaint, complaintError } from '../../compose/complaints.js'
import { noComposeFileError } from '../../compose/files.js'
import { readModel, readOutline } from '../../compose/load.js'
import { backingFiles, type Model, mountSources, type Service } from '../../compose/model.js'
import { type ComposeProject, openProject, withEnvFiles } from '../../compose/project.js'
import { checkCompose } from '../../compose/version.js'
import { isWithin, statIfPresent } from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { expandVariables } from '../../lib/variables.js'
import { observeInferredArtifacts, resolveParents } from '../../site/artifacts/observe.js'
import type { Checkout } from '../../state/checkout.js'
import { exampleNamesFor, SHARED_EXAMPLES } from './guesses.js'

/** A file in the checkout that the project reads. Paths are relative. */
export interface UsedFile {
  path: string
  use: 'env' | 'secret' | 'mount'
  /** The project cannot start without it. */
  required: boolean
  exists: boolean
  tracked: boolean
  example: string | undefined
  /** The Compose secret's name, for a secret. */
  secretName?: string
}

/** What a project that nobody has described shows of itself. */
export interface Survey {
  dir: string
  /** With the services of all profiles. */
  model: Model
  active: string[]
  files: UsedFile[]
  /** Why the model does not load even with the example files, if it does not. */
  complaint: Complaint | undefined
  /** Compose's settings that only this shell has, and on which the proposal rests. */
  shellSettings: string[]
}

type RawService = Service & { env_file?: (string | { path: string; required?: boolean | string })[] | string }
type Use = Pick<UsedFile, 'use' | 'required' | 'secretName'> & { file: string }

export async function surveyProject(checkout: Checkout): Promise<Survey> {
  const plain = openProject(checkout)
  const project = withExamples(plain)
  if (project.files.loaded.length === 0) throw noComposeFileError(checkout.dir)
  // Only the raw model names env files, so it is read also when the model loads.
  const [, effective, raw] = await Promise.all([checkCompose(project), readModel(project), readOutline(project)])
  const missing = effective.model ? [] : observeInferredArtifacts(checkout.dir, effective)
  // Some projects cannot be read raw. Then the env file that Compose misses is all that can be known.
  if (!effective.model && !raw.outline && (raw.complaint || missing.length === 0)) {
    throw complaintError(raw.complaint ?? effective.complaint)
  }
  const model = merge(raw.outline, effective.model)
  const unprofiled = Object.entries(model.services).flatMap(([name, { profiles }]) => (profiles?.length ? [] : [name]))
  const active = effective.model ? Object.keys(effective.model.services) : unprofiled

  const uses = [
    ...plain.envFiles.map((file): Use => ({ file, use: 'env', required: false })),
    ...missing.map(({ file }): Use => ({ file, use: 'env', required: true })),
    ...active.flatMap((name) => usesOf(model, name, raw.outline?.services[name])),
  ]
  return {
    dir: checkout.dir,
    model,
    active,
    files: await describeFiles(checkout.dir, uses, project.settings),
    complaint: effective.complaint,
    shellSettings: ['COMPOSE_FILE', 'COMPOSE_PROFILES'].filter(
      (name) => process.env[name] && process.env[name] === checkout.env[name],
    ),
  }
}

/** Loads the project as it will be once its env files are copied. */
function withExamples(project: ComposeProject): ComposeProject {
  const files = project.envFiles.flatMap((file) => (existsSync(file) ? file : (findExample(file) ?? [])))
  return files.length === 0 ? project : withEnvFiles(project, files)
}

function merge(raw: Model | undefined, effective: Model | undefined): Model {
  return {
    name: effective?.name ?? raw?.name ?? '',
    services: { ...raw?.services, ...effective?.services },
    volumes: { ...raw?.volumes, ...effective?.volumes },
    secrets: { ...raw?.secrets, ...effective?.secrets },
    configs: { ...raw?.configs, ...effective?.configs },
  }
}

/** Only the raw model still names env files. */
function usesOf(model: Model, name: string, raw: RawService | undefined): Use[] {
  const service = model.services[name] ?? {}
  const env = [raw?.env_file ?? []].flat().map((each) => (typeof each === 'string' ? { path: each } : each))
  const mounted = [...mountSources(service, 'bind'), ...backingFiles(model, service, 'configs')]
  return [
    ...env.map(({ path, required }): Use => ({ file: path, use: 'env', required: String(required) !== 'false' })),
    ...(service.secrets ?? []).flatMap(({ source }): Use[] => {
      const file = model.secrets?.[source]?.file
      return file ? [{ file, use: 'secret', required: true, secretName: source }] : []
    }),
    ...mounted.map((file): Use => ({ file, use: 'mount', required: false })),
  ]
}

async function describeFiles(dir: string, uses: Use[], variables: NodeJS.ProcessEnv): Promise<UsedFile[]> {
  const byFile = new Map<string, Use>()
  for (const use of uses) {
    // The checkout's own path may hold a "$", which is no variable.
    const typed = use.file.startsWith(`${dir}/`) ? use.file.slice(dir.length + 1) : use.file
    const file = resolve(
      dir,
      expandVariables(typed, (name) => variables[name]),
    )
    const earlier = byFile.get(file)
    const inside =
      file !== dir &&
      isWithin(dir, resolveParents(file)) &&
      !relative(dir, file).includes('$') &&
      !namesUnsetVariable(typed, variables)
    if (inside && (!earlier || (use.required && !earlier.required))) byFile.set(file, use)
  }
  const candidates = withoutSharedExamples(
    [...byFile].map(([file, use]) => ({ ...use, file, example: findExample(file) })),
  )
  const relevant = candidates.filter(({ use, example }) => use !== 'mount' || example)
  const tracked = new Set(await trackedFiles(unique(relevant.map(({ file }) => file))))
  return relevant.map(({ file, example, ...use }) => ({
    ...use,
    path: relative(dir, file),
    exists: existsSync(file),
    tracked: tracked.has(file),
    example: example && relative(dir, example),
  }))
}

function namesUnsetVariable(path: string, variables: NodeJS.ProcessEnv): boolean {
  return [...path.matchAll(/\$\{?(\w+)(:?[-+])?/g)].some(([, name = '', fallback]) => !fallback && !variables[name])
}

/** An example.env goes to the one file that needs it. Of several that do, nobody can tell which it is for. */
function withoutSharedExamples<T extends Use & { example: string | undefined }>(files: T[]): T[] {
  return files.map((each) => {
    if (!each.example || !SHARED_EXAMPLES.includes(basename(each.example))) return each
    const loses = files.some((other) => other !== each && other.example === each.example && other.required)
    return loses ? { ...each, example: undefined } : each
  })
}

function findExample(file: string): string | undefined {
  if (statIfPresent(file)?.isDirectory()) return undefined
  return exampleNamesFor(basename(file))
    .map((name) => join(dirname(file), name))
    .find((path) => statIfPresent(path)?.isFile())
}
