import { saveRecord } from '../../cache/save.js'
import type { CheckoutRecord } from '../../state/record.js'
import { claimProject } from '../claim.js'
import { hintsFrom, type Observation, observe } from '../observe/observe.js'
import type { Run } from '../run.js'
import type { ExecuteOptions } from '../runner.js'

export type ImageEntries = [string, CheckoutRecord['images'][string]][]

/** Observes what a step has changed, and checks the guards against it. */
export async function lookAgain(
  run: Run,
  before: Observation,
  options: ExecuteOptions,
  modelStands = false,
): Promise<Observation> {
  const model = modelStands ? before.modelResult : undefined
  const observation = await observe(run.site, run.engine, { model, hints: hintsFrom(before) })
  return claimProject(run, observation, options.newSecrets ?? false)
}

/** Saves a change to the record, and returns the observation with it. */
export function remember(observation: Observation, change: Partial<CheckoutRecord>): Observation {
  const record = { ...observation.record, ...change }
  saveRecord(record)
  return { ...observation, record }
}

export function withImages(observation: Observation, entries: ImageEntries): Observation {
  return remember(observation, { images: { ...observation.record.images, ...Object.fromEntries(entries) } })
}
