import { SitectlError } from '../lib/errors.js'
import { abridge } from '../lib/text.js'

export function unknownServiceError(name: string, known: string[]): SitectlError {
  return new SitectlError(`This project has no service named "${name}".`, {
    code: 'ServiceNotFound',
    advice: [`It has: ${abridge(known.toSorted(), 20)}`],
    exitCode: 2,
  })
}
