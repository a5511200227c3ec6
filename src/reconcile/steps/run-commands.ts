import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Target } from '../../docker/cli.js'
import { messageOf, SitectlError } from '../../lib/errors.js'
import { childrenDetach, exitCodeOf, stopTree } from '../../lib/processes.js'
import { type Command, commandText } from '../../lib/text.js'
import { noteChild } from '../../state/leftover-child.js'
import { withHeldLock } from '../../state/nesting.js'
import type { Run } from '../run.js'
import type { Commands } from './step.js'

const STDERR = 2
const INTERRUPTED = 130
const SIGNAL_WAIT_MS = 200

const WIPE_QUESTION = /Volume .* Recreate \(data will be lost\)\?( \(y\/N\))? ?/g

/** Runs commands in order from the checkout's root, and stops at the first failure. */
export async function runCommands({ site, reporter }: Run, { project, list, input, timeout }: Commands): Promise<void> {
  const { signal } = site.checkout
  for (const command of list) {
    signal?.throwIfAborted()
    reporter.commandStarted(commandText(command))
    const limit = timeout === undefined ? undefined : AbortSignal.timeout(timeout * 1000)
    const either = limit ? AbortSignal.any([limit, ...(signal ? [signal] : [])]) : signal
    await runCommand({ ...project, signal: either }, command, input).catch((error: unknown) => {
      if (!limit?.aborted || signal?.aborted) throw error
      throw new SitectlError(`A command did not end within ${timeout} s: ${commandText(command)}`, {
        code: 'CommandTimedOut',
        advice: ['If it never ends, take it out of the definition. If it is only slow, raise command_timeout there.'],
      })
    })
  }
}

async function runCommand({ dir, env, signal }: Target, command: Command, input: Commands['input']): Promise<void> {
  const [program = '', ...args] = typeof command === 'string' ? ['sh', '-c', command] : command
  // Not execa: loading it would add 30 ms to every up that has work to do.
  const child = spawn(program, args, {
    cwd: dir,
    env: withHeldLock(env, dir),
    // Compose takes a piped "y" as consent to wipe a volume. Our stdout is for results alone.
    stdio: [
      input === 'terminal' && process.stdin.isTTY ? 'inherit' : 'ignore',
      input === 'decline' ? 'pipe' : STDERR,
      STDERR,
    ],
    detached: childrenDetach(),
  })
  // With no input Compose declines, but still prints its question.
  child.stdout?.setEncoding('utf8').on('data', (text: string) => process.stderr.write(text.replace(WIPE_QUESTION, '')))
  const forgetChild = child.pid ? noteChild(dir, child.pid) : undefined
  let stopping: Promise<void> | undefined
  const stop = (): void => {
    if (child.pid) stopping = stopTree(child.pid, signal?.reason === 'SIGINT')
  }
  signal?.addEventListener('abort', stop)
  const ended = await exitCodeOf(child).catch(messageOf)
  // Ctrl-C reaches both processes, and the child's end can be noticed before our own signal.
  if (ended === INTERRUPTED) await sleep(SIGNAL_WAIT_MS, undefined, { signal }).catch(() => {})
  signal?.removeEventListener('abort', stop)
  await stopping
  forgetChild?.()
  signal?.throwIfAborted()
  if (ended === 0) return

  const [exitCode, outcome] =
    typeof ended === 'number' ? [ended, `exited with code ${ended}`] : [127, `could not be started (${ended})`]
  throw new SitectlError(`A command ${outcome}: ${commandText(command)}`, {
    code: 'CommandFailed',
    exitCode,
    advice: ['Fix the error above, then run sitectl again: it repeats only what is unfinished.'],
  })
}
