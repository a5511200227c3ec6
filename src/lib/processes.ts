import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { isatty } from 'node:tty'

const GRACE_MS = 3000

/**
 * Whether a child gets a process group of its own, which lets one signal reach all that it starts.
 * On a terminal it must stay in ours, or it could not prompt; Ctrl-C then reaches it directly.
 */
export function childrenDetach(): boolean {
  return ![0, 1, 2].some(isatty)
}

/** Signals a child and its descendants, and returns the ids that were addressed. */
export async function signalTree(pid: number, signal: NodeJS.Signals): Promise<number[]> {
  const targets = childrenDetach() ? [-pid] : await descendantsOf(pid)
  for (const target of targets) send(target, signal)
  return targets
}

/** Asks a child and its descendants to end, and kills those that do not. */
export async function stopTree(pid: number, afterCtrlC: boolean): Promise<void> {
  // Ctrl-C has ended the child, so what it started in the background is now found only by our process group.
  if (afterCtrlC && !childrenDetach()) send(-process.pid, 'SIGTERM')
  let alive = await signalTree(pid, 'SIGTERM')
  for (const deadline = Date.now() + GRACE_MS; alive.length > 0 && Date.now() < deadline; ) {
    await sleep(20)
    alive = alive.filter((target) => send(target, 0))
  }
  for (const target of alive) send(target, 'SIGKILL')
}

/** The child's exit code as a shell reports it. Rejects if it could not be started. */
export async function exitCodeOf(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals]
  return code ?? 128 + constants.signals[signal]
}

async function descendantsOf(pid: number): Promise<number[]> {
  const { default: pidtree } = await import('pidtree')
  // It rejects when the child has already gone.
  return pidtree(pid, { root: true }).catch(() => [pid])
}

/** Whether the process, or with a negative id the group, was there to be signalled. */
export function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal)
  } catch {
    return false
  }
}
