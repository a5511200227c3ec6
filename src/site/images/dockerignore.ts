import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import dockerignore from '@balena/dockerignore'
import type { PathFilter } from '../../lib/file-tree.js'
import { unlessMissing } from '../../lib/files.js'
import { linesOf } from '../../lib/text.js'

/**
 * What a build can read of its context. BuildKit prefers DOCKERFILE.dockerignore to the context's .dockerignore;
 * the classic builder knows only the latter.
 */
export function contextFilter(
  context: string,
  dockerfile: string | undefined,
  classic: boolean,
): PathFilter | undefined {
  const general = readFilter(join(context, '.dockerignore'))
  const specific = dockerfile === undefined ? undefined : readFilter(`${dockerfile}.dockerignore`)
  if (!specific) return general
  if (!classic) return specific
  // The next build may use either builder.
  return (
    general && {
      includes: (name) => general.includes(name) || specific.includes(name),
      reachesInto: (name) => general.reachesInto(name) || specific.reachesInto(name),
    }
  )
}

/** The line of an ignore file that leaves out this path of the context, and no other. */
export function ignoreLineFor(path: string): string {
  return `/${path.replace(/[\\*?[]/g, '\\$&').replace(/[\r\n]|\s$/g, '?')}`
}

export function readFilter(file: string): PathFilter | undefined {
  const bytes = unlessMissing(file, (path) => readFileSync(path))
  return bytes && patternFilter(linesOf(new TextDecoder().decode(bytes)))
}

export function patternFilter(patterns: string[]): PathFilter {
  const matcher = dockerignore.default({ ignorecase: false }).add(patterns.map(asDockerReadsItToday))
  const exceptions = patterns.map((line) => line.trim()).filter((line) => line.startsWith('!'))
  const prefixes = exceptions.map((line) => posix.normalize(line.slice(1).trim()).replace(/^\/|[*?[\\].*$/g, ''))
  return {
    includes: (name) => !matcher.ignores(name),
    reachesInto: (name) => prefixes.some((prefix) => prefix.startsWith(`${name}/`) || `${name}/`.startsWith(prefix)),
  }
}

/** The library follows Docker 19, which took +()|{} for a regular expression's, and `**.log` for a folder's ".log". */
function asDockerReadsItToday(pattern: string): string {
  return pattern
    .replace(/\\.|[+()|{}]/g, (found) => (found.length === 1 ? `\\${found}` : found))
    .replace(/^(\s*!?)\*\*(?=[^/*?[\\]+$)/, '$1**/*')
}
