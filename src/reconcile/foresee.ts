import type { Cause } from './causes.js'
import { type ConfigDrift, readConfigDrift } from './observe/config-drift.js'
import type { Observation, Surveyed } from './observe/observe.js'
import { surveyForStart } from './observe/start-survey.js'
import type { Run } from './run.js'
import type { Step } from './steps/step.js'

/** Adds all that a plan needs which is only shown. The dry run and `status` both show this one. */
export async function foresee(run: Run, found: Observation): Promise<Surveyed & { drift: ConfigDrift }> {
  const [survey, drift] = await Promise.all([surveyForStart(run, found), readConfigDrift(found)])
  return { ...found, survey, drift }
}

/** The steps, less those that are there only because the cache is old or absent. */
export function pendingSteps(steps: Step[]): Step[] {
  const isOfCache = ({ kind }: Cause): boolean =>
    kind === 'no-entry' || kind === 'entry-expired' || kind === 'unclaimed'
  return steps.filter(({ causes }) => !causes.every(isOfCache))
}
