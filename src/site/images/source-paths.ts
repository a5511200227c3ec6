import { lstatSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Entry, type PathFilter, walk } from '../../lib/file-tree.js'
import { unlessMissing } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { patternFilter } from './dockerignore.js'

const WILDCARD = /[*?[]/
const GIT_FOLDER = /(^|\/)\.git(\/|$)/

/** The files that these sources of a COPY select in a context. Git's own files count only where a source names them. */
export function* sourceEntries(context: string, sources: string[], ignore: PathFilter | undefined): Generator<Entry> {
  const found = unique(sources).flatMap((source) => expand(context, '', partsOf(source)))
  for (const root of outermost(found)) {
    const prefix = root && `${root}/`
    const isIncluded = root === '' || (ignore?.includes(root) ?? true)
    if (!isIncluded && !ignore?.reachesInto(root)) continue
    const isGit = (name: string): boolean => name === '.git' || name.endsWith('/.git')
    const entries = walk(join(context, root), {
      includes: (name) => !isGit(name) && (ignore?.includes(prefix + name) ?? true),
      reachesInto: (name) => !isGit(name) && (ignore?.reachesInto(prefix + name) ?? false),
    })
    if (!isIncluded) entries.next()
    yield* entries
  }
}

/** What is left of `path` below the file or folder that `source` selects, or `undefined` if it is not selected. */
export function pathBelow(source: string, path: string): string | undefined {
  const [patterns, names] = [partsOf(source), partsOf(path)]
  const isSelected =
    patterns.length <= names.length && patterns.every((pattern, index) => matcherOf(pattern)(names[index] ?? ''))
  return isSelected ? names.slice(patterns.length).join('/') : undefined
}

/** The existing paths that match. The builder follows a link to anywhere in the context, so that selects all of it. */
function expand(context: string, path: string, [pattern, ...rest]: string[]): string[] {
  if (pattern === undefined) return [path]
  const names = WILDCARD.test(pattern)
    ? (unlessMissing(join(context, path), (folder) => readdirSync(folder)) ?? [])
        .filter(matcherOf(pattern))
        .filter((name) => name !== '.git')
    : [pattern]
  return names.flatMap((name) => {
    const child = join(path, name)
    const stats = unlessMissing(join(context, child), (file) => lstatSync(file, { throwIfNoEntry: false }))
    if (!stats) return []
    return stats.isSymbolicLink() ? [''] : expand(context, child, rest)
  })
}

/** Leaves out the paths that the walk of another one reaches. */
function outermost(paths: string[]): string[] {
  const all = new Set(paths)
  const isReached = (path: string): boolean =>
    partsOf(path).some(
      (_, index, parts) => all.has(parts.slice(0, index).join('/')) && !GIT_FOLDER.test(parts.slice(index).join('/')),
    )
  return [...all].filter((path) => !isReached(path)).sort()
}

/** Docker's wildcards for one name are those of its ignore files. Unlike a shell's, they match a leading dot. */
function matcherOf(pattern: string): (name: string) => boolean {
  if (!WILDCARD.test(pattern)) return (name) => name === pattern
  // The made-up folder keeps a leading "!" or "#" literal.
  const filter = patternFilter([`/x/${pattern}`])
  return (name) => !filter.includes(`x/${name}`)
}

function partsOf(path: string): string[] {
  return path === '' ? [] : path.split('/')
}
