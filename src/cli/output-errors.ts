import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { failureLines } from '../ui/failure.js'
import { tell } from '../ui/output.js'

let reported = false

/** Output that cannot be written never stops a run halfway. A lost result fails the command, unless its reader left. */
export function handleOutputErrors(): void {
  // oclif adds a listener that throws.
  process.stdout.removeAllListeners('error').on('error', report)
  process.stderr.on('error', () => {})
}

function report(error: Error): void {
  if (reported || hasErrorCode(error, 'EPIPE')) return
  reported = true
  const reason = hasErrorCode(error, 'ENOSPC') ? 'no space is left on the device' : error.message
  tell(failureLines(new SitectlError(`Cannot write the output: ${reason}.`, { code: 'OutputFailed' })))
  process.exitCode ||= 1
}
