import { statSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { globSync } from 'tinyglobby'
import type { Build } from '../../compose/model.js'
import { messageOf } from '../../lib/errors.js'
import { contentOf, type Entry, stampOf } from '../../lib/file-tree.js'
import { unique } from '../../lib/lists.js'
import { buildReadsOf, fileContextsOf } from './build-reads.js'
import { dockerfileOf } from './build-recipe.js'
import { contextFilter } from './dockerignore.js'
import { sourceEntries } from './source-paths.js'

const MOST_FILES = 200_000

/** The fingerprint of the files that a build can read, or why there is none. */
export type BuildFiles = { stamp: string; content: string; newest?: ChangedFile; doubt?: undefined } | { doubt: string }

/** The file that was written last. If that was after the build, it is the likely cause of a change. */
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
}

/** `contents` maps stamps that were seen before to their content, so that an untouched tree is not read. */
export function fingerprintBuildFiles(request: BuildFilesRequest, contents: Record<string, string>): BuildFiles {
  try {
    const entries = request.inputs ? inputEntries(request, request.inputs) : contextEntries(request)
    let newest: ChangedFile | undefined
    const stamp = stampOf(entries(), MOST_FILES, ({ path, stats }) => {
      if (!stats.isDirectory() && stats.ctimeMs > (newest?.changedAt ?? 0)) newest = { path, changedAt: stats.ctimeMs }
    })
    return { stamp, content: contents[stamp] ?? contentOf(entries()), ...(newest && { newest }) }
  } catch (error) {
    return { doubt: messageOf(error) }
  }
}

function inputEntries({ checkoutDir, build }: BuildFilesRequest, inputs: string[]): () => Iterable<Entry> {
  const roots = unique([checkoutDir, build?.context ?? checkoutDir]).filter(isAbsolute)
  const paths = unique(roots.flatMap((cwd) => globSync(inputs, { cwd, absolute: true, dot: true }))).sort()
  if (paths.length === 0 && inputs.length > 0) throw new Error('its inputs match no file')
  return function* () {
    for (const path of paths) yield { path, stats: statSync(path) }
  }
}

function contextEntries({ build, classicBuilder, baseHasOnbuild }: BuildFilesRequest): () => Iterable<Entry> {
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
    return () => sourceEntries(context, isCertain ? paths : ['', ...paths], filter)
  })
  return function* () {
    for (const entries of walks) yield* entries()
  }
}
