import type { Cause } from './causes.js'
import { type ConfigDrift, readConfigDrift } from './observe/config-drift.js'
import type { Observation, Surveyed } from './observe/observe.js'
import { withSurvey } from './observe/with-survey.js'
import type { Run } from './run.js'
import type { ReconcileOptions, Step } from './steps/step.js'

/** Adds all that a plan needs which is only shown. The dry run and `status` both show this one. */
export async function foresee(
  run: Run,
  found: Observation,
  options: ReconcileOptions = {},
): Promise<Surveyed & { drift: ConfigDrift }> {
  const [surveyed, drift] = await Promise.all([withSurvey(run, found, options), readConfigDrift(found)])
  return { ...surveyed, drift }
}

/** The steps, less those that are there only because the cache is old or absent. */
export function pendingSteps(steps: Step[]): Step[] {
  const isOfCache = ({ kind }: Cause): boolean =>
    kind === 'no-entry' || kind === 'entry-expired' || kind === 'unclaimed'
  return steps.filter(({ causes }) => !causes.every(isOfCache))
}
