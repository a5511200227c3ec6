import type { Readable } from 'node:stream'
import { messageOf, SitectlError } from '../lib/errors.js'
import { asFailure, failureLines } from '../ui/failure.js'
import { tell } from '../ui/output.js'

/**
 * Runs a plugin's command. `a.pipe(b)` tells nobody when `b` fails: `a` just stalls, and the error is thrown outside the
 * command. So both are watched here, and `unread` stops the programs that would wait for ever.
 */
export function watchingStreams<T>(unread: AbortController, execute: () => Promise<T>): Promise<T> {
  let isDropped = false
  process.stdout.on('unpipe', (source: Readable) => {
    isDropped = !source.readableEnded
  })
  process.stdout.on('error', (error) => isDropped && unread.abort(error))
  return new Promise((resolve, reject) => {
    let isOver = false
    process.on('uncaughtException', (error: unknown) => {
      const failure = strayFailure(error)
      if (isOver && !process.exitCode) tell(failureLines(failure))
      process.exitCode ||= 1
      reject(failure)
      unread.abort(error)
      // Whatever the command has left open must not keep it from ending.
      setTimeout(() => process.exit(), 1000).unref()
    })
    execute()
      .then(resolve, reject)
      .finally(() => {
        isOver = true
      })
  })
}

/** Errors of the system and of zlib have an `errno`. Any other is a bug. */
function strayFailure(error: unknown): SitectlError {
  if (!(error instanceof Error && 'errno' in error) || 'path' in error) return asFailure(error)
  return new SitectlError(`A stream of this command failed: ${messageOf(error)}`, { code: 'StreamFailed' })
}
