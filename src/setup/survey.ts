import { existsSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { loadModel, modelError } from '../docker/load-model.js'
import { backingFiles, type Model, mountSources, type Service } from '../docker/model.js'
import { checkCompose } from '../docker/version.js'
import { isWithin, statIfPresent } from '../files.js'
import type { Checkout } from '../project/checkout.js'
import { composeFiles, envFiles, noComposeFileError } from '../project/compose-files.js'
import { trackedFiles } from '../project/git.js'
import { resolveParents } from '../reconcile/artifacts.js'
import { unique } from '../text.js'
import { exampleNamesFor } from './guesses.js'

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
  /** With the services of all profiles. */
  model: Model
  active: string[]
  files: UsedFile[]
  /** Why the model does not load even with the example files, if it does not. */
  complaint: string | undefined
}

type RawService = Service & { env_file?: (string | { path: string; required?: boolean | string })[] | string }
type Use = Pick<UsedFile, 'use' | 'required' | 'secretName'> & { file: string }

export async function surveyProject(checkout: Checkout): Promise<Survey> {
  const target = withExampleVariables(checkout)
  if (composeFiles(target).loaded.length === 0) throw noComposeFileError(checkout.dir)
  const [, effective, raw] = await Promise.all([
    checkCompose(target),
    loadModel(target),
    loadModel(target, { raw: true }),
  ])
  if (!effective.model && !raw.model) throw modelError(raw.complaint)
  const model = merge(raw.model, effective.model)
  const unprofiled = Object.entries(model.services).flatMap(([name, { profiles }]) => (profiles?.length ? [] : [name]))
  const active = effective.model ? Object.keys(effective.model.services) : unprofiled

  const uses = [
    ...envFiles(checkout).map((file): Use => ({ file, use: 'env', required: false })),
    ...active.flatMap((name) => usesOf(model, name, raw.model?.services[name])),
  ]
  return {
    model,
    active,
    files: await describeFiles(checkout.dir, uses),
    complaint: effective.model ? undefined : effective.complaint,
  }
}

/** Loads the project as it will be once its env files are copied. */
function withExampleVariables(checkout: Checkout): Checkout {
  const files = envFiles(checkout).map((file) => (existsSync(file) ? file : findExample(file)))
  const names = files.flatMap((file) => (file ? [relative(checkout.dir, file)] : []))
  return names.length === 0 ? checkout : { ...checkout, env: { ...checkout.env, COMPOSE_ENV_FILES: names.join(',') } }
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

async function describeFiles(dir: string, uses: Use[]): Promise<UsedFile[]> {
  const byFile = new Map<string, Use>()
  for (const use of uses) {
    const file = resolve(dir, use.file.replace(/\$\{\w+:?-([^${}]*)\}/g, '$1'))
    const earlier = byFile.get(file)
    const inside = file !== dir && isWithin(dir, resolveParents(file)) && !relative(dir, file).includes('$')
    if (inside && (!earlier || (use.required && !earlier.required))) byFile.set(file, use)
  }
  const candidates = [...byFile].map(([file, use]) => ({ ...use, file, example: findExample(file) }))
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

function findExample(file: string): string | undefined {
  if (statIfPresent(file)?.isDirectory()) return undefined
  return exampleNamesFor(basename(file))
    .map((name) => join(dirname(file), name))
    .find((path) => statIfPresent(path)?.isFile())
}
