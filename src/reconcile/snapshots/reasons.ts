import type { SnapshotReason } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { StartSurvey } from '../observe/start-survey.js'
import { initCauses } from '../plan/conditions.js'
import { databasesOnNewImage } from './writers.js'

/** What in a reconcile could change existing data with no way back. */
export function snapshotReasons(observation: Observation, survey: StartSurvey, building: string[]): SnapshotReason[] {
  const { wanted, stored } = observation
  const services = databasesOnNewImage(observation, survey, wanted.model, building)
  // An init that failed has had its snapshot. More of them would push that one out.
  const rerunsInit =
    Boolean(wanted.definition.docker_compose_init?.length) &&
    stored.record.initFinished &&
    initCauses(observation).length > 0
  return [
    ...(rerunsInit ? [{ kind: 'init' } as const] : []),
    ...(services.length > 0 ? [{ kind: 'image', services } as const] : []),
  ]
}
