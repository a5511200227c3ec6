import { rmSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { readCached } from '../../cache/entry.js'
import { saveCached } from '../../cache/save.js'
import { shortPath } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { stateFolders } from '../../lib/user-folders.js'
import type { FileChange } from './build-reason.js'

// The files of each service's last build. They only serve to name a change, so they live in the cache.

const listSchema = z.object({ content: z.string(), digests: z.record(z.string(), z.string()) })

/** `content` is the fingerprint of all the files, and `digests` has that of each by its path. */
export type FileList = z.infer<typeof listSchema>

export function saveFileList(dir: string, service: string, { content, digests }: FileList): void {
  saveCached(listFile(dir, service), { content, digests })
}

export function forgetFileList(dir: string, service: string): void {
  rmSync(listFile(dir, service), { force: true })
}

/** How today's files differ from those with the fingerprint `built`, if their list is still there. */
export function changeSinceBuild(
  dir: string,
  service: string,
  built: string,
  now: FileList['digests'],
): FileChange | undefined {
  const list = readCached(listFile(dir, service), listSchema)
  if (list?.content !== built) return undefined
  const then = list.digests
  const differing = Object.keys({ ...then, ...now }).filter((path) => then[path] !== now[path])
  // An empty folder that gains a file, or the reverse, is one change.
  const files = differing.filter((path) => !path.endsWith('/'))
  const [path, ...others] = files.length > 0 ? files : differing
  if (path === undefined) return undefined
  const change = path in then ? (path in now ? 'changed' : 'gone') : 'new'
  return { path: shortPath(dir, path), change, others: others.length }
}

function listFile(dir: string, service: string): string {
  return join(stateFolders().cache, 'builds', `${digest([dir, service])}.json`)
}
