import { hasErrorCode, interruptedError, SitectlError } from '../lib/errors.js'
import { fileError } from '../lib/files.js'

export function damagedError(place: string, reason: string): SitectlError {
  return new SitectlError(`The snapshot ${place} is damaged or incomplete.`, {
    code: 'SnapshotDamaged',
    details: [reason],
    advice: ['Use another snapshot, or get a new copy of this one.'],
  })
}

export function newerError(place: string, version: number): SitectlError {
  return new SitectlError(`The snapshot ${place} was made by a newer sitectl (format ${version}).`, {
    code: 'SnapshotTooNew',
    advice: ['Update sitectl: npm install -g sitectl'],
  })
}

export function unsafeError(place: string, reason: string): SitectlError {
  return new SitectlError(`The snapshot ${place} is not safe to import.`, {
    code: 'SnapshotUnsafe',
    details: [reason],
    advice: ['Ask its sender to remove that from the data, and to save and export it again.'],
  })
}

/** Words a failed file operation. Other errors pass unchanged. */
export function diskError(verb: 'read' | 'write' | 'delete', path: string, error: unknown): unknown {
  if (hasErrorCode(error, 'ENOSPC', 'EDQUOT')) {
    return new SitectlError(`Cannot ${verb} ${path}: the disk is full.`, {
      code: 'DiskFull',
      advice: ['Free some space, then run the command again. To see what snapshots use: sitectl snapshot list'],
    })
  }
  return error instanceof Error && 'syscall' in error ? fileError(verb, path, error) : error
}

export function stopIfInterrupted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw interruptedError()
}
