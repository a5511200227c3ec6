import type { Cause } from './causes.js'
import { chooseMoves } from './moves/choose.js'
import { type ConfigDrift, readConfigDrift } from './observe/config-drift.js'
import { type Observation, observe, type Surveyed } from './observe/observe.js'
import { withSurvey } from './observe/with-survey.js'
import { makePlan } from './plan/plan.js'
import type { Run } from './run.js'
import type { ReconcileOptions, Step } from './steps/step.js'

/** Adds all that a plan needs which is only shown. The dry run and `status` both show this one. */
export async function foresee(
  run: Run,
  found: Observation,
  options: ReconcileOptions = {},
): Promise<Surveyed & { drift: ConfigDrift }> {
  const complete = async (observation: Observation): Promise<Surveyed & { drift: ConfigDrift }> => {
    const [surveyed, drift] = await Promise.all([withSurvey(run, observation, options), readConfigDrift(observation)])
    return { ...surveyed, drift }
  }
  const first = await complete(found)
  // As in a real run, a site that has nothing to do is left as it is.
  if (makePlan(first, options).steps.length === 0) return first
  const { moves, own } = await chooseMoves(run, first, options)
  if (moves.length === 0) return first
  const settled = await observe(run, { entry: found.stored.entry, adopt: options.adopt, preview: true, own })
  return { ...(await complete(settled)), moves }
}

/** The steps, less those that are there only because the cache is old or absent. */
export function pendingSteps(steps: Step[]): Step[] {
  const isOfCache = ({ kind }: Cause): boolean =>
    kind === 'no-entry' || kind === 'entry-expired' || kind === 'unclaimed' || kind === 'keys-unrecorded'
  return steps.filter(({ causes }) => !causes.every(isOfCache))
}
