import { reobserve } from '../claim.js'
import { tellOfPassedVariables } from '../notices.js'
import type { Observation } from '../observe/observe.js'
import type { Run } from '../run.js'
import type { SettleStep } from './step.js'

/** The moves were recorded under the lock on claims. Opening the project again writes them to its local settings. */
export async function runSettle(run: Run, { observation, options }: SettleStep): Promise<Observation> {
  const now = await reobserve(run, observation, options)
  tellOfPassedVariables(run, now)
  return now
}
