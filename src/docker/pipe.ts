import { spawn } from 'node:child_process'
import { type Duplex, Readable, type Writable } from 'node:stream'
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
  /** Changes the output on its way. */
  through?: Duplex
  /** Fires, with the error, when nothing will take the output any more. */
  unread?: AbortSignal
}

/** What a shell gives for a program whose reader has left. */
const BROKEN_PIPE = 141

/** Runs Compose on streams. Resolves to its exit code, once all its output is written. */
export async function pipeCompose({ dir, env }: Target, args: string[], pipes: Pipes): Promise<number> {
  const { stdin, stderr, stdoutToStderr, through, unread } = pipes
  const stdout = pipes.stdout ?? (through && (stdoutToStderr ? process.stderr : process.stdout))
  const input = stdin === undefined || stdin instanceof Readable ? stdin : Readable.from([stdin])
  const failed = input?.errored ?? through?.errored ?? stdout?.errored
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
  let isCutOff = false
  const cutOff = (error: unknown): void => {
    const reason: unknown = unread?.aborted ? unread.reason : error
    if (!hasErrorCode(reason, 'EPIPE')) fail(reason)
    isCutOff = true
    child.kill()
  }
  const output = async (from: Readable, to: Writable): Promise<void> =>
    through ? pipeline(from, through, to, { signal: unread }) : pipeline(from, to, { signal: unread })
  const [exitCode] = await Promise.all([
    exitCodeOf(child).catch((error: unknown) => Promise.reject(dockerMissingError(error))),
    // A program may end without reading all its input. Its exit code tells whether that is a failure.
    input &&
      child.stdin &&
      pipeline(input, child.stdin).catch((error: unknown) => stoppedReading(error) || fail(error)),
    stdout && child.stdout && output(child.stdout, stdout).catch(cutOff),
    stderr && child.stderr && pipeline(child.stderr, stderr).catch(fail),
  ])
  return isCutOff ? BROKEN_PIPE : exitCode
}

function streamError(error: unknown): SitectlError {
  return new SitectlError(`Cannot pass the data to or from Compose: ${messageOf(error)}`, { code: 'StreamFailed' })
}
