import { randomBytes } from 'node:crypto'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { isRunning } from '../lib/running.js'

// What is being written or deleted has a hidden name with the id of the process that is at it.

const PARTIAL = /^\.sitectl-partial-(\d+)-[0-9a-f]{8}$/

export function partialName(): string {
  return `.sitectl-partial-${process.pid}-${randomBytes(4).toString('hex')}`
}

/** Deletes what killed runs left in a folder. What cannot be deleted is in nobody's way, and stays. */
export async function clearLeftovers(folder: string): Promise<void> {
  const names = await readdir(folder).catch(() => [])
  const leftOver = names.filter((name) => {
    const pid = PARTIAL.exec(name)?.[1]
    return pid !== undefined && !isRunning(Number(pid))
  })
  await Promise.allSettled(leftOver.map((name) => rm(join(folder, name), { recursive: true })))
}

/** For use after a failure, which a second error must not hide. */
export async function discard(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => {})
}
