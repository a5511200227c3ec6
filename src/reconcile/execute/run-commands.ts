import { execa } from 'execa'
import { withHeldLock } from '../../cache/nesting.js'
import type { Target } from '../../docker/cli.js'
import { SitectlError } from '../../errors.js'
import { childrenDetach, exitCodeOf, stopTree } from '../../processes.js'
import { type Command, commandText } from '../../text.js'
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
  const child = execa(program, args, {
    cwd: dir,
    env: withHeldLock(env, dir),
    // Compose takes a piped "y" as consent to wipe a volume. Our stdout is for results alone.
    stdio: [process.stdin.isTTY ? 'inherit' : 'ignore', STDERR, STDERR],
    detached: childrenDetach(),
    reject: false,
  })
  let stopping: Promise<void> | undefined
  const stop = (): void => {
    if (child.pid) stopping = stopTree(child.pid, signal?.reason === 'SIGINT')
  }
  signal?.addEventListener('abort', stop)
  const result = await child
  signal?.removeEventListener('abort', stop)
  await stopping
  signal?.throwIfAborted()
  if (!result.failed) return

  const exitCode = exitCodeOf(result.exitCode, result.signal)
  const outcome = child.pid ? `exited with code ${exitCode}` : `could not be started (${result.code})`
  throw new SitectlError(`A command ${outcome}: ${commandText(command)}`, {
    code: 'CommandFailed',
    exitCode,
    advice: ['Mend the cause, then run sitectl again: it repeats only what is unfinished.'],
  })
}
