import { spawn } from 'node:child_process'
import { childrenDetach, exitCodeOf, signalTree } from '../lib/processes.js'
import type { Target } from './cli.js'
import { dockerMissingError } from './failures.js'

const FORWARDED: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP']

export interface HandOverOptions {
  /** Keeps stdout free for a JSON document. */
  stdoutToStderr?: boolean
}

export function passToCompose(target: Target, args: string[], options?: HandOverOptions): Promise<number> {
  return handOver(target, 'docker', ['compose', ...args], options).catch((error: unknown) => {
    throw dockerMissingError(error)
  })
}

/** Runs a program as if the user had typed it: same streams, terminal and signals. Resolves to its exit code. */
export function handOver(
  { dir, env }: Target,
  program: string,
  args: string[],
  options: HandOverOptions = {},
): Promise<number> {
  const detached = childrenDetach()
  const child = spawn(program, args, { cwd: dir, env, stdio: [0, options.stdoutToStderr ? 2 : 1, 2], detached })
  const forward = (signal: NodeJS.Signals): void => {
    // The terminal has delivered these itself, and Compose takes a second one as "kill everything".
    const delivered = !detached && (signal === 'SIGINT' || signal === 'SIGQUIT')
    if (child.pid && !delivered) void signalTree(child.pid, signal)
  }
  for (const signal of FORWARDED) process.on(signal, forward)
  return exitCodeOf(child).finally(() => {
    for (const signal of FORWARDED) process.off(signal, forward)
  })
}
