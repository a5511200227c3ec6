import { saveCacheEntry } from '../../cache/save.js'
import { recordFirstStartDue } from '../../state/record-changes.js'
import { type Observation, withRecord } from '../observe/observe.js'
import { cacheEntryFor } from '../plan/receipt.js'
import type { Run } from '../run.js'
import { runCommands } from './run-commands.js'
import type { FirstStartStep } from './step.js'

export async function runFirstStart(run: Run, { commands, observation }: FirstStartStep): Promise<Observation> {
  await runCommands(run, commands)
  saveCacheEntry(cacheEntryFor(observation))
  // The survey is from before the start, and would still call the data new.
  return { ...withRecord(observation, recordFirstStartDue(observation.stored.record, false)), survey: undefined }
}
