export interface FailureOptions {
  /** A stable identifier for scripts; the message is free to change. */
  code: string
  /** Evidence: log lines, another program's own words. */
  details?: string[]
  /** The ways out, ready to paste where they are commands. */
  advice?: string[]
  exitCode?: number
  /** What `--json` prints beside the error. */
  result?: object
}

/** A problem that the user can fix. Anything else that is thrown is a bug. */
export class SitectlError extends Error {
  override readonly name = 'SitectlError'
  readonly code: string
  readonly details: string[]
  readonly advice: string[]
  readonly exitCode: number
  readonly result: object

  constructor(message: string, { code, details = [], advice = [], exitCode = 1, result = {} }: FailureOptions) {
    super(message)
    this.code = code
    this.details = details
    this.advice = advice
    this.exitCode = exitCode
    this.result = result
  }
}

export function usageError(message: string, ...advice: string[]): SitectlError {
  return new SitectlError(message, { code: 'Usage', advice, exitCode: 2 })
}

export function interruptedError(): SitectlError {
  return new SitectlError('Interrupted.', {
    code: 'Interrupted',
    advice: ['Run the command again to finish the job.'],
    exitCode: 130,
  })
}

export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code))
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
