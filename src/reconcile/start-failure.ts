import type { SitectlError } from '../lib/errors.js'
import type { Diagnosis } from '../site/health/diagnose.js'

/** A start that did not end with every service ready. `ui` puts it into words. */
export class StartFailure extends Error {
  override readonly name = 'StartFailure'

  constructor(
    readonly diagnosis: Diagnosis,
    /** What else went wrong: the time ran out, or a command failed. */
    readonly circumstances: { timedOutAfter?: number; commandError?: SitectlError } = {},
  ) {
    super('The site did not start.')
  }
}
