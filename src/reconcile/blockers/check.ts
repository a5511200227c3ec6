import type { Observation } from '../observe/observe.js'
import type { Run } from '../run.js'
import type { Step } from '../steps/step.js'
import type { Blocker, Subject } from './blocker.js'
import { certaintyOf } from './certainty.js'
import { nameBlockers, portBlockers, subnetBlockers } from './clashes.js'
import { blockersError } from './error.js'
import { missingBuildSecrets, missingExternals, missingImages, missingSources, secretsLeftToUser } from './missing.js'

/** Throws one error for all that is certain to fail these steps. */
export async function checkCanStart(run: Run, observation: Observation, steps: Step[]): Promise<void> {
  const blockers = await findBlockers(run, observation, steps)
  if (blockers.length > 0) throw blockersError(blockers)
}

async function findBlockers(run: Run, observation: Observation, steps: Step[]): Promise<Blocker[]> {
  const { model } = observation.wanted
  if (!model) return []
  const { builds, starts, startsAsIs } = certaintyOf(observation, steps)
  const subject = { ...observation, engine: run.engine, model, steps }
  const found = await Promise.all([
    staleOverrides(subject),
    missingBuildSecrets(subject, builds),
    ...(startsAsIs ? [missingExternals(subject), missingImages(subject), missingSources(subject)] : []),
    ...(starts ? [portBlockers(subject), nameBlockers(subject), subnetBlockers(subject)] : []),
  ])
  const blockers = found.flat()
  // By themselves, these are init's to report.
  return blockers.length > 0 ? [...blockers, ...secretsLeftToUser(subject)] : []
}

/** Compose would run the bare image under that name, with none of the service's settings or volumes. */
async function staleOverrides({ identity: { project } }: Subject): Promise<Blocker[]> {
  if (!project.files.loaded.includes(project.files.override)) return []
  const { findStaleSettings } = await import('../../compose/local-settings/stale.js')
  return (await findStaleSettings(project)).map(({ service }) => ({ kind: 'stale-override', service }))
}
