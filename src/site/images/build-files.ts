import { statSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { globSync } from 'tinyglobby'
import type { Build } from '../../compose/model.js'
import { messageOf } from '../../lib/errors.js'
import { contentOf, type Entry, type PathFilter, stampOf } from '../../lib/file-tree.js'
import { isWithin } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { buildReadsOf, fileContextsOf } from './build-reads.js'
import { dockerfileOf } from './build-recipe.js'
import { contextFilter } from './dockerignore.js'
import { type RuntimePaths, withoutMountPoints } from './runtime-paths.js'
import { sourceEntries } from './source-paths.js'

const MOST_FILES = 200_000

const NO_PATHS: RuntimePaths = { mountPoints: [], dataFolders: [] }

/** The fingerprint of the files that a build can read, or why there is none. */
export type BuildFiles = KnownFiles | { doubt: string }

interface KnownFiles {
  stamp: string
  content: string
  /** Each file's fingerprint, unless the stamp was known and none was read. */
  digests?: Record<string, string>
  newest?: ChangedFile
  doubt?: undefined
}

/** The file that was written last. */
export interface ChangedFile {
  path: string
  changedAt: number
}

export interface BuildFilesRequest {
  checkoutDir: string
  build: Build | undefined
  inputs: string[] | undefined
  classicBuilder: boolean
  /** Whether one of its base images has ONBUILD instructions, which the Dockerfile does not show. */
  baseHasOnbuild?: boolean
  /** Other builds that run as part of this one. `inputs` does not narrow them. */
  baseBuilds?: Build[]
  runtimePaths?: RuntimePaths
}

/** `contents` maps stamps that were seen before to their content, so that an untouched tree is not read. */
export function fingerprintBuildFiles(request: BuildFilesRequest, contents: Record<string, string>): BuildFiles {
  try {
    const entries = watchedEntries(request)
    let newest: ChangedFile | undefined
    const stamp = stampOf(entries(), MOST_FILES, ({ path, stats }) => {
      if (!stats.isDirectory() && stats.ctimeMs > (newest?.changedAt ?? 0)) newest = { path, changedAt: stats.ctimeMs }
    })
    const content = contents[stamp]
    return { stamp, ...(content ? { content } : contentOf(entries())), ...(newest && { newest }) }
  } catch (error) {
    return { doubt: messageOf(error) }
  }
}

function watchedEntries(request: BuildFilesRequest): () => Iterable<Entry> {
  const { inputs, baseBuilds = [], runtimePaths = NO_PATHS } = request
  const parts = [
    inputs ? inputEntries(request, inputs) : contextEntries(request),
    ...baseBuilds.map((build) => contextEntries({ ...request, build })),
  ]
  return function* () {
    for (const entries of parts) yield* withoutMountPoints(entries(), runtimePaths)
  }
}

function inputEntries(request: BuildFilesRequest, inputs: string[]): () => Iterable<Entry> {
  const { checkoutDir, build, runtimePaths: { dataFolders } = NO_PATHS } = request
  const roots = unique([checkoutDir, build?.context ?? checkoutDir]).filter(isAbsolute)
  const paths = unique(roots.flatMap((cwd) => globSync(inputs, { cwd, absolute: true, dot: true }))).sort()
  if (paths.length === 0 && inputs.length > 0) throw new Error('its inputs match no file')
  return function* () {
    for (const path of paths)
      if (!dataFolders.some((folder) => isWithin(folder, path))) yield { path, stats: statSync(path) }
  }
}

function contextEntries(request: BuildFilesRequest): () => Iterable<Entry> {
  const { build, classicBuilder, baseHasOnbuild, runtimePaths: { dataFolders } = NO_PATHS } = request
  if (!build) throw new Error('it has neither a build section nor inputs')
  const { sources, certain } = buildReadsOf(build)
  const isCertain = certain && !baseHasOnbuild
  const contexts = isCertain ? unique(sources.map(({ context }) => context)) : fileContextsOf(build)
  if (![build.context ?? '', ...contexts].every(isAbsolute)) throw new Error('it has a remote context')
  const walks = contexts.map((context) => {
    const paths = sources.filter((each) => each.context === context).map(({ path }) => path)
    // A folder can be both the main context and a named one, and a Dockerfile's ignore file is only for the former.
    const isNamed = Object.values(build.additional_contexts ?? {}).includes(context)
    const filter = contextFilter(
      context,
      context === build.context ? dockerfileOf(build) : undefined,
      classicBuilder || isNamed,
    )
    const data = dataFolders.filter((each) => each !== context && isWithin(context, each))
    const watched = without(
      filter,
      data.map((each) => relative(context, each)),
    )
    return () => sourceEntries(context, isCertain ? paths : ['', ...paths], watched)
  })
  return function* () {
    for (const entries of walks) yield* entries()
  }
}

/** A walk must not even enter a data folder: it often belongs to the container's user. */
function without(filter: PathFilter | undefined, folders: string[]): PathFilter | undefined {
  if (folders.length === 0) return filter
  const isOutside = (name: string): boolean => !folders.some((folder) => isWithin(folder, name))
  return {
    includes: (name) => isOutside(name) && (filter?.includes(name) ?? true),
    reachesInto: (name) => isOutside(name) && (filter?.reachesInto(name) ?? false),
  }
}
