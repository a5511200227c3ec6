import { existsSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { complaintError } from '../../compose/complaints.js'
import { BASE_NAMES, noComposeFileError } from '../../compose/files.js'
import { backingFiles, type Model, mountSources } from '../../compose/model.js'
import { openProject } from '../../compose/project.js'
import { checkCompose } from '../../compose/version.js'
import { type Previewed, readPreviewed } from '../../inspect/declared.js'
import { serverKindOf } from '../../inspect/env-keys.js'
import { activeEnvFiles, markerOf, type Preview } from '../../inspect/preview.js'
import { isWithin, resolveParents, statIfPresent } from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { missingMounts } from '../../site/mounts/missing.js'
import { unmanagedSite } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { overrideToCopy } from './compose-files.js'
import { copiesInFolders, findExample } from './examples.js'
import { blankKey, candidateKeys, isOwnSecretName } from './generated-keys.js'
import { SHARED_EXAMPLES } from './guesses.js'
import { formatOf } from './key-formats.js'

/** A file in the checkout that the project reads. Paths are relative. */
export interface UsedFile {
  path: string
  /** Compose takes its `variables` from a file, or hands an `env` file to a service. */
  use: 'variables' | 'env' | 'compose' | 'secret' | 'mount'
  /** The project cannot start without it. */
  required: boolean
  exists: boolean
  tracked: boolean
  example: string | undefined
  /** The Compose secret's name, for a secret. */
  secretName?: string
}

/** What a project that nobody has described shows of itself, once its examples are copied. */
export interface Survey {
  dir: string
  /** The active services. Each key that could be generated has its marker as its value. */
  model: Model
  /** Those of every profile. */
  whole: Model
  preview: Preview
  files: UsedFile[]
  /** The one from which Compose takes its variables. */
  variablesFile: string | undefined
  /** Secrets that the Compose files need as variables, and that nothing sets. */
  wanted: string[]
}

type Use = Pick<UsedFile, 'use' | 'required' | 'secretName'> & { file: string }

export async function surveyProject(checkout: Checkout): Promise<Survey> {
  const { dir } = checkout
  const plain = openProject(checkout)
  const bases = plain.files.loaded.length > 0 ? plain.files.loaded : BASE_NAMES.map((name) => join(dir, name))
  const own: Use[] = [
    ...plain.envFiles.map((file): Use => ({ file, use: 'variables', required: false })),
    ...bases
      .filter((file) => !existsSync(file) && findExample(file))
      .slice(0, 1)
      .map((file): Use => ({ file, use: 'compose', required: true })),
  ]
  // The first look tells which files the services read, and the second what they get from them.
  const [first] = await Promise.all([previewWithCopies(checkout, await describeFiles(dir, own)), checkCompose(plain)])
  const uses = [...own, ...(await usesOf(dir, first))]
  const override = !plain.files.listed && !publishesPort(first.model) ? overrideToCopy(dir) : undefined
  if (override) uses.push({ file: join(dir, override.path), use: 'compose', required: true })
  const files = await describeFiles(dir, uses)
  const variables = files.filter(({ use }) => use === 'variables')
  const variablesFile = (variables.find((each) => each.exists || isCopied(each)) ?? variables[0])?.path
  const wanted = wantedSecrets(first.preview)
  const { model, whole = model, preview, complaint } = await previewWithCopies(withMarkers(checkout, wanted), files)
  if (!model || !whole) throw complaint ? complaintError(complaint) : noComposeFileError(dir)
  return { dir, model, whole, preview, files, variablesFile, wanted }
}

/** Whether the proposal has this file copied from its example. */
export function isCopied({ use, required, tracked, example }: UsedFile): boolean {
  return Boolean(example) && !tracked && use !== 'secret' && (required || use !== 'env')
}

export function isEnvFile({ use, path }: UsedFile): boolean {
  return use === 'variables' || use === 'env' || /^\.env(\.[\w-]+)?$|\.env$/.test(basename(path))
}

function previewWithCopies(checkout: Checkout, files: UsedFile[]): Promise<Previewed> {
  const init_artifacts = files.filter(isCopied).map((file): InitArtifact => {
    const keys = isEnvFile(file) ? candidateKeys(join(checkout.dir, file.example ?? '')) : []
    return { path: file.path, copy_from: file.example, generate: keys.map(({ key }) => key) }
  })
  return readPreviewed({ ...unmanagedSite(checkout), definition: { name: 'default', init_artifacts } })
}

/** Those that Compose requires, and the passwords of servers, which it would leave blank. */
function wantedSecrets({ raw, project, unset }: Preview): string[] {
  const blank = [...JSON.stringify(raw ?? {}).matchAll(/(?<!\$)\$(?:\{(\w+)\}|(\w+))/g)]
    .map(([, braced, bare]) => braced ?? bare ?? '')
    .filter((name) => project.settings[name] === undefined && serverKindOf(name) === 'database')
  return unique([...unset.map(({ name }) => name), ...blank]).filter(
    (name) => isOwnSecretName(name) && formatOf(blankKey(name)),
  )
}

function withMarkers(checkout: Checkout, names: string[]): Checkout {
  return { ...checkout, env: { ...checkout.env, ...Object.fromEntries(names.map((name) => [name, markerOf(name)])) } }
}

function publishesPort(model: Model | undefined): boolean {
  return Object.values(model?.services ?? {}).some(
    ({ ports, network_mode }) => ports?.length || network_mode === 'host',
  )
}

async function usesOf(dir: string, { model, preview, complaint }: Previewed): Promise<Use[]> {
  const missing = (complaint?.missingEnvFiles ?? []).map((file): Use => ({ file, use: 'env', required: true }))
  if (!model) return missing
  const services = Object.values(model.services)
  const mounted = unique(
    services.flatMap((each) => [...mountSources(each, 'bind'), ...backingFiles(model, each, 'configs')]),
  )
  const folders = mounted
    .map((path) => (isWithin(path, dir) ? dir : path))
    .filter((path) => isWithin(dir, path) && statIfPresent(path)?.isDirectory())
  const lacking = new Set(missingMounts(dir, model).flatMap(({ path, isFile }) => (isFile ? [path] : [])))
  return [
    ...missing,
    ...activeEnvFiles(preview, model).map(({ file, required }): Use => ({ file, use: 'env', required })),
    ...services
      .flatMap(({ secrets = [] }) => secrets)
      .flatMap(({ source }): Use[] => {
        const file = model.secrets?.[source]?.file
        return file ? [{ file, use: 'secret', required: true, secretName: source }] : []
      }),
    ...[...mounted, ...(await copiesInFolders(dir, unique(folders)))].map(
      (file): Use => ({ file, use: 'mount', required: lacking.has(file) }),
    ),
  ]
}

async function describeFiles(dir: string, uses: Use[]): Promise<UsedFile[]> {
  const byFile = new Map<string, Use>()
  for (const use of uses) {
    const { file } = use
    if (
      file === dir ||
      !isWithin(dir, file) ||
      !isWithin(dir, resolveParents(file)) ||
      relative(dir, file).includes('$')
    )
      continue
    const earlier = byFile.get(file)
    byFile.set(file, earlier ? { ...earlier, required: earlier.required || use.required } : use)
  }
  const candidates = withoutSharedExamples(
    [...byFile.values()].map((use) => ({ ...use, example: findExample(use.file) })),
  )
  const relevant = candidates.filter(({ use, required, example }) => use !== 'mount' || required || example)
  const tracked = new Set(await trackedFiles(relevant.map(({ file }) => file)))
  return relevant.map(({ file, example, ...use }) => ({
    ...use,
    path: relative(dir, file),
    exists: existsSync(file),
    tracked: tracked.has(file),
    example: example && relative(dir, example),
  }))
}

/** An example.env goes to the one file that needs it. Of several that do, nobody can tell which it is for. */
function withoutSharedExamples<T extends Use & { example: string | undefined }>(files: T[]): T[] {
  return files.map((each) => {
    if (!each.example || !SHARED_EXAMPLES.includes(basename(each.example))) return each
    const loses = files.some((other) => other !== each && other.example === each.example && other.required)
    return loses ? { ...each, example: undefined } : each
  })
}
