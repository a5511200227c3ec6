import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { lock } from 'proper-lockfile'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import type { Checkout } from './checkout.js'
import { LOCK_STALE_MS, lockFolder } from './files.js'
import { dataFolderError } from './folders.js'
import { leftoverChild } from './leftover-child.js'
import { isNestedRun } from './nesting.js'

const RETRY_MS = 50
const CHILD_POLL_MS = 200

export interface LockRequest {
  subject: string
  signal?: AbortSignal
  onWait?: () => void
}

export interface Hold {
  waited: boolean
  /** The request's signal, which also fires if the lock is lost. */
  signal: AbortSignal
}

/** Serialises the commands that change a checkout. A definition's command shares its parent's lock. */
export function withCheckoutLock<T>(
  { dir, signal = new AbortController().signal }: Checkout,
  notify: (message: string) => void,
  work: (hold: Hold) => Promise<T>,
): Promise<T> {
  if (isNestedRun(dir)) return work({ waited: false, signal })
  const onWait = (): void => notify(`Waiting for another sitectl command to finish in ${dir}`)
  return withLock({ subject: dir, signal, onWait }, async (hold) => {
    const child = await leftoverChild(dir)
    if (child) notify(`Waiting for process ${child}, which a killed sitectl command left at work in ${dir}`)
    while (child && (await leftoverChild(dir))) await sleep(CHILD_POLL_MS, undefined, { signal: hold.signal })
    return work({ ...hold, waited: hold.waited || child !== undefined })
  })
}

export async function withLock<T>(request: LockRequest, work: (hold: Hold) => Promise<T>): Promise<T> {
  const lost = new AbortController()
  const signal = AbortSignal.any([lost.signal, ...(request.signal ? [request.signal] : [])])
  for (let waited = false; ; waited = true) {
    const release = await tryLock(lockFolder(request.subject), () => lost.abort())
    if (!release) {
      if (!waited) request.onWait?.()
      await sleep(RETRY_MS, undefined, { signal })
      continue
    }
    try {
      return await work({ waited, signal })
    } catch (error) {
      throw lost.signal.aborted ? lockLostError() : error
    } finally {
      if (!lost.signal.aborted) await release()
    }
  }
}

async function tryLock(folder: string, onCompromised: () => void): Promise<(() => Promise<void>) | undefined> {
  try {
    mkdirSync(dirname(folder), { recursive: true, mode: 0o700 })
    return await lock(folder, {
      lockfilePath: folder,
      realpath: false,
      stale: LOCK_STALE_MS,
      update: 1000,
      onCompromised,
    })
  } catch (error) {
    if (hasErrorCode(error, 'ELOCKED')) return undefined
    throw dataFolderError(error)
  }
}

function lockLostError(): SitectlError {
  return new SitectlError('Another sitectl command took over while this one was suspended.', {
    code: 'LockLost',
    advice: ['Run the command again.'],
  })
}
