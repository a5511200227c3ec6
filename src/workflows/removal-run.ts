// How `remove` and `prune` show and perform their plan.
import type { Reporter, Run } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import type { DoneStep } from '../reconcile/steps/step.js'
import { listTeardowns, type TeardownList } from '../reconcile/teardown/list.js'
import { removedBy } from '../reconcile/teardown/plan.js'
import { currentRecord } from '../state/record.js'
import { recordOwnership, recordRemovedStores } from '../state/record-changes.js'
import type { Removal } from './removal-plan.js'
import { type Confirm, checkUnchanged, claimForTeardown } from './teardown.js'

export interface RemoveOptions {
  dryRun: boolean
  noSnapshot: boolean
  confirm: Confirm
  reporter: Reporter
  signal: AbortSignal
}

export interface RemoveOutcome {
  dryRun: boolean
  sites: { name: string; dir: string; gone: boolean }[]
  steps: DoneStep[]
  kept: Removal['kept']
  /** For a dry run. A real one has shown it before it asked. */
  list?: TeardownList
}

export async function showRemoval(run: Run, removal: Removal): Promise<RemoveOutcome> {
  return { ...outcomeOf(removal, removal.steps, true), list: await listRemoval(run, removal) }
}

/** Asks, and removes exactly what was listed. The caller holds the sites' locks. */
export async function performRemoval(
  run: Run,
  plan: (noSnapshot: boolean) => Promise<Removal>,
  phrase: string,
  { noSnapshot, confirm }: RemoveOptions,
): Promise<RemoveOutcome> {
  const removal = await plan(noSnapshot)
  if (removal.steps.length === 0) return outcomeOf(removal, [], false)
  if (await confirm(await listRemoval(run, removal), phrase))
    checkUnchanged(removedBy(removal.steps), removedBy((await plan(true)).steps))
  const inFolder = removal.leaving.find(({ forget }) => !forget.folderGone)
  const [teardown] = inFolder?.teardowns ?? []
  const record = teardown && (await claimForTeardown(run, teardown))
  // The claim has brought the record to today's folder.
  const steps = removal.steps.map((step) =>
    record && step.kind === 'forget' && step.record ? { ...step, record } : step,
  )
  const { done } = await runSteps(run, steps)
  if (record && !inFolder?.forget.record) {
    const left = recordRemovedStores(currentRecord(record.dir), teardown.removedStores)
    recordOwnership(left, { project: undefined })
  }
  return outcomeOf(removal, done, false)
}

function listRemoval({ site }: Run, { leaving, steps, kept }: Removal): Promise<TeardownList> {
  return listTeardowns(
    site.checkout,
    leaving.flatMap(({ teardowns }) => teardowns),
    { steps, kept },
  )
}

function outcomeOf({ leaving, kept }: Removal, steps: DoneStep[], dryRun: boolean): RemoveOutcome {
  const sites = leaving.map(({ site: { name, dir }, forget }) => ({ name, dir, gone: forget.folderGone }))
  return { dryRun, sites, steps, kept }
}
