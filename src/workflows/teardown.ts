import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { forgetCacheEntry } from '../cache/save.js'
import { SitectlError } from '../lib/errors.js'
import { isWithin } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import type { SnapshotReason } from '../reconcile/causes.js'
import { claimProject } from '../reconcile/claim.js'
import { checkOwnership } from '../reconcile/guards.js'
import type { Run } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import { snapshotBefore } from '../reconcile/snapshots/automatic.js'
import type { DoneStep, RemoveFileStep, Step } from '../reconcile/steps/step.js'
import { chooseRemovals, type Kept, type TeardownMode } from '../reconcile/teardown/choose.js'
import { type Inventory, takeInventory } from '../reconcile/teardown/inventory.js'
import { listTeardown, type TeardownList } from '../reconcile/teardown/list.js'
import { planTeardown, removedBy } from '../reconcile/teardown/plan.js'
import { checkRemovable, removalsSparing } from '../site/artifacts/removal.js'
import { loadSite, type Site } from '../site/site.js'
import { checkoutAt } from '../state/checkout.js'
import { type CheckoutRecord, currentRecord } from '../state/record.js'
import { recordRemovedStores } from '../state/record-changes.js'

export interface Teardown {
  inventory: Inventory
  mode: TeardownMode
  steps: Step[]
  kept: Kept[]
  /** The sources of the data stores that go. */
  removedStores: string[]
  /** What the user types to go ahead. */
  phrase: string
}

/** Shows the list and returns only if the user agrees. Resolves to whether it had to wait for an answer. */
export type Confirm = (list: TeardownList, phrase: string) => Promise<boolean>

/** Plans a teardown and checks all of it, changing nothing. */
export async function prepareTeardown(run: Run, mode: TeardownMode, noSnapshot: boolean): Promise<Teardown> {
  const inventory = await takeInventory(run)
  checkOwnership(run, inventory, inventory.survey)
  return teardownOf(run, inventory, mode, { kind: mode }, noSnapshot)
}

/** The teardown of a project that is known to be the site's. */
export async function teardownOf(
  run: Run,
  inventory: Inventory,
  mode: TeardownMode,
  reason: SnapshotReason,
  noSnapshot: boolean,
): Promise<Teardown> {
  const { dir, context } = run.site.checkout
  const choice = chooseRemovals(inventory, mode)
  const paths = unique(choice.artifacts.flatMap(({ realPath }) => removalsSparing(dir, realPath, choice.spared)))
  const folders = choice.artifacts.filter(({ artifact }) => artifact.path.endsWith('/')).map(({ realPath }) => realPath)
  const goesWithFolder = (path: string): boolean =>
    folders.some((each) => each !== path && paths.includes(each) && isWithin(each, path))
  const planned = planTeardown(
    inventory,
    choice,
    paths.filter((path) => !goesWithFolder(path)),
  )
  const phrase = `${mode === 'clean' ? 'delete' : 'reset'} ${context?.name ?? inventory.name}`
  const removedStores = [...choice.volumes.map(({ name }) => name), ...choice.folders]
  const snapshot = removedStores.length > 0 ? await snapshotBefore(run, inventory, reason, { noSnapshot }) : []
  const steps = [
    ...snapshot,
    ...planned.map((step) => (step.kind === 'remove-file' ? checkedRemoval(step, choice.folders) : step)),
  ]
  return { inventory, mode, steps, kept: choice.kept, removedStores, phrase }
}

/** Asks, and removes exactly what was listed. The caller holds the lock. */
export async function performTeardown(
  run: Run,
  teardown: Teardown,
  confirm: Confirm,
): Promise<{ done: DoneStep[]; record: CheckoutRecord }> {
  if (await confirm(await listTeardown(run.site.checkout, teardown), teardown.phrase)) {
    const contentOf = ({ inventory, steps }: Teardown): string[] => [inventory.name, ...removedBy(steps)]
    const now = await prepareTeardown({ ...run, site: await reloadSite(run.site) }, teardown.mode, true)
    checkUnchanged(contentOf(teardown), contentOf(now))
  }
  const record = await claimForTeardown(run, teardown)
  const { done } = await runSteps(run, teardown.steps)
  return { done, record: recordRemovedStores(currentRecord(record.dir), teardown.removedStores) }
}

/** If a teardown is interrupted after .env has gone, only the record knows which project it was. */
export async function claimForTeardown(run: Run, { inventory }: Teardown): Promise<CheckoutRecord> {
  const record = await claimProject(run, inventory, inventory.survey, (survey) =>
    checkOwnership(run, inventory, survey),
  )
  forgetCacheEntry(record.dir)
  return record
}

/** Throws unless the path can be removed, by this user or else through Docker. */
function checkedRemoval(step: RemoveFileStep, dataFolders: string[]): RemoveFileStep {
  const file = join(step.dir, step.path)
  try {
    checkRemovable(file)
    return step
  } catch (error) {
    if (!dataFolders.includes(step.path)) throw error
    return { ...step, throughDocker: true }
  }
}

function reloadSite({ checkout: { typedDir, context, signal } }: Site): Promise<Site> {
  return loadSite({ ...checkoutAt(typedDir, context), signal })
}

export function checkUnchanged<T>(listed: T, now: T): void {
  if (isDeepStrictEqual(listed, now)) return
  throw new SitectlError('The site changed while the question was open, so nothing was removed.', {
    code: 'PlanChanged',
    advice: ['Run the command again to see the new list.'],
  })
}
