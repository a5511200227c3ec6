import { forgetCacheEntry } from '../cache/save.js'
import { claimForReconcile } from '../reconcile/claim.js'
import { foresee } from '../reconcile/foresee.js'
import {
  tellOfMissingFiles,
  tellOfTakeover,
  tellOfUnappliedVolumes,
  tellOfUndecidedKeys,
} from '../reconcile/notices.js'
import type { Observation } from '../reconcile/observe/observe.js'
import { withSurvey } from '../reconcile/observe/with-survey.js'
import { type Outcome, outcomeOf } from '../reconcile/outcome.js'
import { makePlan, type Plan } from '../reconcile/plan/plan.js'
import { preflight } from '../reconcile/preflight.js'
import type { Run } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import type { DoneStep, ReconcileOptions, Step } from '../reconcile/steps/step.js'

// The part of an up that a hit never loads.

/** Does what the observation shows to be missing. The caller holds the lock. */
export async function converge(
  run: Run,
  found: Observation,
  options: ReconcileOptions,
  earlier: DoneStep[] = [],
): Promise<Plan & { observation: Observation }> {
  const surveyed = await withSurvey(run, found, options)
  const { cache, steps } = makePlan(surveyed, options, earlier)
  if (steps.length === 0) return { cache, steps: earlier, observation: found }
  const claimed = await claimForReconcile(run, surveyed, options)
  forgetCacheEntry(run.site.checkout.dir)
  const plan = (observation: Observation, done: Step[] = []): Step[] =>
    makePlan(observation, options, [...earlier, ...done]).steps
  const { done, observation = claimed } = await runSteps(run, plan(claimed), plan)
  return { cache, steps: [...earlier, ...done], observation }
}

export async function preview(run: Run, found: Observation, options: ReconcileOptions): Promise<Outcome> {
  const observation = await foresee(run, found, options)
  await preflight(run, observation, options)
  tellOfTakeover(run, observation, observation.survey)
  tellOfUndecidedKeys(run, observation)
  tellOfUnappliedVolumes(run, observation)
  const plan = makePlan(observation, options)
  await tellOfMissingFiles(run, observation, plan.steps)
  return outcomeOf(observation, plan, true)
}
