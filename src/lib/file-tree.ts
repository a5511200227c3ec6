import { createHash } from 'node:crypto'
import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs'
import { digest } from './fingerprint.js'

const LARGEST_FILE_READ = 8 * 1024 * 1024
const MOST_BYTES_READ = 256 * 1024 * 1024

export interface Entry {
  path: string
  stats: Stats
}

/** Takes paths relative to the root of a walk. */
export interface PathFilter {
  includes(name: string): boolean
  /** Whether anything below an excluded folder might still be included. */
  reachesInto(name: string): boolean
}

/** A file, or a folder with all below it, in a fixed order. Only the root is followed if it is a symlink. */
export function* walk(root: string, filter?: PathFilter): Generator<Entry> {
  const rootStats = statSync(root, { throwIfNoEntry: false })
  if (!rootStats) return
  yield { path: root, stats: rootStats }
  const folders = rootStats.isDirectory() ? [''] : []
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    for (const child of readdirSync(`${root}/${folder}`).sort()) {
      const name = folder + child
      const included = filter?.includes(name) ?? true
      if (!included && !filter?.reachesInto(name)) continue
      const path = `${root}/${name}`
      const stats = lstatSync(path)
      if (included) yield { path, stats }
      if (stats.isDirectory()) folders.push(`${name}/`)
    }
  }
}

/** Changes whenever one of the files does, without reading any. Throws past `limit` entries. */
export function stampOf(entries: Iterable<Entry>, limit: number, onEntry?: (entry: Entry) => void): string {
  const hash = createHash('sha256')
  let count = 0
  for (const entry of entries) {
    const { path, stats } = entry
    onEntry?.(entry)
    if (++count > limit) throw new Error(`more than ${limit.toLocaleString('en')} files`)
    hash.update(`${path}\0${stats.mode}\0${stats.isDirectory() ? '' : identityOf(stats)}\0`)
  }
  return digest(hash.digest())
}

/**
 * Like the stamp, but a file that was only touched leaves it as it was. What is slow to read counts by its stamp.
 * `digests` has the fingerprint of each entry by its path. That of a folder ends with a slash.
 */
export function contentOf(entries: Iterable<Entry>): { content: string; digests: Record<string, string> } {
  const digests: Record<string, string> = {}
  let budget = MOST_BYTES_READ
  for (const { path, stats } of entries) {
    const hash = createHash('sha256').update(`${stats.mode}\0`)
    if (stats.isSymbolicLink()) hash.update(readlinkSync(path))
    if (stats.isFile()) {
      const readable = stats.size <= Math.min(LARGEST_FILE_READ, budget)
      if (readable) budget -= stats.size
      hash.update(readable ? readFileSync(path) : identityOf(stats))
    }
    digests[stats.isDirectory() ? `${path}/` : path] = hash.digest('base64url').slice(0, 22)
  }
  return { content: digest(digests), digests }
}

/** The change time catches an edit that puts the modification time back. */
function identityOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`
}
