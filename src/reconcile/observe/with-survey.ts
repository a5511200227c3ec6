import { widened } from '../../site/docker-state.js'
import { servicesBuiltBy } from '../plan/build-step.js'
import { makePlan } from '../plan/plan.js'
import type { Run } from '../run.js'
import { automaticContents, snapshotsAreOn } from '../snapshots/automatic.js'
import { snapshotReasons } from '../snapshots/reasons.js'
import type { ReconcileOptions } from '../steps/step.js'
import type { Observation, Surveyed } from './observe.js'
import { surveyForStart } from './start-survey.js'

/** Adds what only a run that has something to do needs to know. */
export async function withSurvey(run: Run, found: Observation, options: ReconcileOptions): Promise<Surveyed> {
  const observation = { ...found, live: await widened(run.engine, found.live, found.identity.name) }
  const surveyed = { ...observation, survey: await surveyForStart(run, observation) }
  const building = servicesBuiltBy(makePlan(surveyed, options).steps)
  const mayBeDue =
    snapshotsAreOn(observation, options.noSnapshot) &&
    snapshotReasons(observation, surveyed.survey, building).length > 0
  return { ...surveyed, savable: mayBeDue ? await automaticContents(run, observation, surveyed.survey) : undefined }
}
