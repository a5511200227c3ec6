import { spawn } from 'node:child_process'
import { Readable, type Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { hasErrorCode, messageOf, SitectlError } from '../lib/errors.js'
import { exitCodeOf } from '../lib/processes.js'
import type { Target } from './cli.js'
import { dockerMissingError } from './failures.js'
import type { HandOverOptions } from './pass-through.js'

/** Where one is left out, Compose has the user's. */
export interface Pipes extends HandOverOptions {
  stdin?: Readable | Uint8Array | string
  stdout?: Writable
  stderr?: Writable
}

/** Runs Compose on streams. Resolves to its exit code, once all its output is written. */
export async function pipeCompose({ dir, env }: Target, args: string[], pipes: Pipes): Promise<number> {
  const { stdin, stdout, stderr, stdoutToStderr } = pipes
  const input = stdin === undefined || stdin instanceof Readable ? stdin : Readable.from([stdin])
  const failed = input?.errored ?? stdout?.errored
  if (failed) throw streamError(failed)
  const child = spawn('docker', ['compose', ...args], {
    cwd: dir,
    env,
    stdio: [input ? 'pipe' : 0, stdout ? 'pipe' : stdoutToStderr ? 2 : 1, stderr ? 'pipe' : 2],
  })
  const fail = (error: unknown): never => {
    child.kill()
    throw streamError(error)
  }
  const stoppedReading = (error: unknown): boolean =>
    (child.exitCode ?? child.signalCode) !== null || hasErrorCode(error, 'EPIPE', 'ECONNRESET')
  const [exitCode] = await Promise.all([
    exitCodeOf(child).catch((error: unknown) => Promise.reject(dockerMissingError(error))),
    // A program may end without reading all its input. Its exit code tells whether that is a failure.
    input &&
      child.stdin &&
      pipeline(input, child.stdin).catch((error: unknown) => stoppedReading(error) || fail(error)),
    stdout && child.stdout && pipeline(child.stdout, stdout).catch(fail),
    stderr && child.stderr && pipeline(child.stderr, stderr).catch(fail),
  ])
  return exitCode
}

function streamError(error: unknown): SitectlError {
  return new SitectlError(`Cannot pass the data to or from Compose: ${messageOf(error)}`, { code: 'StreamFailed' })
}
