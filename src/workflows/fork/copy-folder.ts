import { cp, lstat, rename, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { fileError } from '../../lib/files.js'

/** Copies a folder, whole or not at all, to a path that is free or an empty folder. `leftOut` are absolute paths. */
export async function copyFolder(from: string, to: string, leftOut: string[], signal?: AbortSignal): Promise<void> {
  const partial = join(dirname(to), `.${basename(to)}.sitectl-partial`)
  const discard = (): Promise<void> => rm(partial, { recursive: true, force: true })
  const filter = async (path: string): Promise<boolean> => {
    signal?.throwIfAborted()
    if (leftOut.includes(path)) return false
    // A server's socket cannot be copied, and it makes a new one.
    const stats = await lstat(path)
    return !stats.isSocket() && !stats.isFIFO()
  }
  try {
    await discard()
    await cp(from, partial, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter })
    await rename(partial, to)
  } catch (error) {
    await discard()
    throw signal?.aborted
      ? error
      : fileError('copy', error instanceof Error && 'path' in error ? String(error.path) : from, error)
  }
}
