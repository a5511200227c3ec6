import { interruptedError, messageOf, SitectlError, usageError } from '../lib/errors.js'
import { fileError } from '../lib/files.js'
import { linesOf } from '../lib/text.js'
import { StartFailure } from '../reconcile/start-failure.js'
import { adviceLine } from './advice.js'
import { startFailureError } from './diagnosis.js'
import { type Line, paint } from './output.js'

/** Sorts what was thrown into the user's problems and ours. */
export function asFailure(error: unknown): SitectlError {
  if (error instanceof SitectlError) return error
  if (error instanceof StartFailure) return startFailureError(error)
  if (error instanceof Error && error.name === 'ExitPromptError') return interruptedError()
  if (error instanceof Error && 'oclif' in error) {
    const [message = '', ...advice] = linesOf(error.message.replace(/:\n\s+/, ': ')).map((line) => line.trim())
    return usageError(message, ...advice)
  }
  if (error instanceof Error && 'syscall' in error) {
    return fileError('use', 'path' in error ? String(error.path) : 'the working folder', error)
  }
  return new SitectlError(`Unexpected failure: ${messageOf(error)}`, {
    code: 'Bug',
    details: error instanceof Error ? linesOf(error.stack ?? '').slice(1) : [],
    advice: ['This is a bug in sitectl or in a plugin. Please report it with the lines above.'],
  })
}

export function failureLines({ message, details, advice }: SitectlError): Line[] {
  return [[paint('red', 'Error: '), message], ...details.map((line) => `  ${line}`), ...advice.map(adviceLine)]
}

export function failureDocument({ code, message, details, advice, result }: SitectlError): object {
  return {
    ...result,
    error: { code, message, details, advice, ...('service' in result && { service: result.service }) },
  }
}
