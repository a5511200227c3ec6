import { spawn } from 'node:child_process'
import type { Target } from '../../docker/cli.js'
import { messageOf, SitectlError } from '../../lib/errors.js'
import { childrenDetach, exitCodeOf, stopTree } from '../../lib/processes.js'
import { type Command, commandText } from '../../lib/text.js'
import { withHeldLock } from '../../state/nesting.js'
import type { Reporter } from '../run.js'

const STDERR = 2

/** Runs commands in order from the checkout's root, and stops at the first failure. */
export async function runCommands(target: Target, commands: Command[], reporter: Reporter): Promise<void> {
  for (const command of commands) {
    target.signal?.throwIfAborted()
    reporter.commandStarted(commandText(command))
    await runCommand(target, command)
  }
}

async function runCommand({ dir, env, signal }: Target, command: Command): Promise<void> {
  const [program = '', ...args] = typeof command === 'string' ? ['sh', '-c', command] : command
  // Not execa: loading it would add 30 ms to every up that has work to do.
  const child = spawn(program, args, {
    cwd: dir,
    env: withHeldLock(env, dir),
    // Compose takes a piped "y" as consent to wipe a volume. Our stdout is for results alone.
    stdio: [process.stdin.isTTY ? 'inherit' : 'ignore', STDERR, STDERR],
    detached: childrenDetach(),
  })
  let stopping: Promise<void> | undefined
  const stop = (): void => {
    if (child.pid) stopping = stopTree(child.pid, signal?.reason === 'SIGINT')
  }
  signal?.addEventListener('abort', stop)
  const ended = await exitCodeOf(child).catch(messageOf)
  signal?.removeEventListener('abort', stop)
  await stopping
  signal?.throwIfAborted()
  if (ended === 0) return

  const [exitCode, outcome] =
    typeof ended === 'number' ? [ended, `exited with code ${ended}`] : [127, `could not be started (${ended})`]
  throw new SitectlError(`A command ${outcome}: ${commandText(command)}`, {
    code: 'CommandFailed',
    exitCode,
    advice: ['Mend the cause, then run sitectl again: it repeats only what is unfinished.'],
  })
}
