import { statSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { globSync } from 'tinyglobby'
import type { Build } from '../../compose/model.js'
import { messageOf } from '../../lib/errors.js'
import { contentOf, type Entry, stampOf, walk } from '../../lib/file-tree.js'
import { unique } from '../../lib/lists.js'
import { dockerfileOf } from './build-recipe.js'
import { contextFilter } from './dockerignore.js'

const MOST_FILES = 200_000

/** The fingerprint of the files that a build can read, or why there is none. */
export type BuildFiles = { stamp: string; content: string; doubt?: undefined } | { doubt: string }

export interface BuildFilesRequest {
  checkoutDir: string
  build: Build | undefined
  inputs: string[] | undefined
  classicBuilder: boolean
}

/** `contents` maps stamps that were seen before to their content, so that an untouched tree is not read. */
export function fingerprintBuildFiles(request: BuildFilesRequest, contents: Record<string, string>): BuildFiles {
  try {
    const entries = request.inputs ? inputEntries(request, request.inputs) : contextEntries(request)
    const stamp = stampOf(entries(), MOST_FILES)
    return { stamp, content: contents[stamp] ?? contentOf(entries()) }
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

function contextEntries({ build, classicBuilder }: BuildFilesRequest): () => Iterable<Entry> {
  if (!build) throw new Error('it has neither a build section nor inputs')
  const { context = '', additional_contexts = {} } = build
  // Images are no files, and another service's image is followed by its own policy.
  const others = Object.values(additional_contexts).filter((each) => !/^(service:|docker-image:\/\/)/.test(each))
  if (![context, ...others].every(isAbsolute)) throw new Error('it has a remote context')
  return function* () {
    yield* walk(context, contextFilter(context, dockerfileOf(build), classicBuilder))
    for (const other of others) yield* walk(other, contextFilter(other, undefined, classicBuilder))
  }
}
