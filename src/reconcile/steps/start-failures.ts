import type { Model } from '../../compose/model.js'
import { hasErrorCode, SitectlError } from '../../lib/errors.js'
import { type Diagnosis, diagnose } from '../../site/health/diagnose.js'
import { pause, type WaitResult } from '../../site/health/wait.js'
import type { Run } from '../run.js'
import type { Start } from './start.js'

export async function explainFailedCommand(
  run: Run,
  { model }: Start,
  since: number,
  error: unknown,
): Promise<unknown> {
  if (!(error instanceof SitectlError && hasErrorCode(error, 'CommandFailed'))) return error
  const { roots, headline, details, advice } = await diagnose(run.site, run.engine, model, since)
  const [root] = roots
  // Then no service is to blame: the command failed by itself, as in a pull, and has said why.
  if (!root || root.status === 'absent' || (root.status === 'starting' && root.container?.young)) return error
  return new SitectlError(`The site did not start. ${headline}`, {
    code: 'ServicesNotReady',
    exitCode: error.exitCode,
    details: [...details, error.message],
    advice,
  })
}

export async function explainFailedWait(
  run: Run,
  start: Start,
  since: number,
  result: WaitResult,
): Promise<SitectlError> {
  if (result === 'failed') {
    const { headline = 'A service keeps failing.', details, advice } = await diagnoseFailure(run, start.model)
    return new SitectlError(`The site did not start. ${headline}`, { code: 'ServicesNotReady', details, advice })
  }
  const { headline, details, advice } = await diagnose(run.site, run.engine, start.model, since)
  const cause = headline ?? 'The up command has not returned; it must detach (-d).'
  return new SitectlError(`The site was not ready within ${start.waitSeconds} s. ${cause}`, {
    code: 'WaitTimeout',
    details,
    advice: [...advice, `Give it longer: sitectl compose reconcile --wait-timeout ${start.waitSeconds * 2}`],
  })
}

/** A crash-looping container shows its exit code only between tries, so one look may miss it. */
async function diagnoseFailure(run: Run, model: Model, looksLeft = 10): Promise<Diagnosis> {
  const at = Date.now()
  const diagnosis = await diagnose(run.site, run.engine, model)
  if ((diagnosis.roots[0]?.status ?? 'starting') !== 'starting' || looksLeft === 0) return diagnosis
  await pause(at, 200, run.site.checkout.signal)
  return diagnoseFailure(run, model, looksLeft - 1)
}
