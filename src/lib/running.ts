import { hasErrorCode } from './errors.js'

/** Whether a process exists on this machine. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return hasErrorCode(error, 'EPERM')
  }
}
