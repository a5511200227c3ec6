import { openProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { commandText } from '../lib/text.js'
import { type Reporter, type Run, withSignal } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import type { DoneStep, ForgetStep } from '../reconcile/steps/step.js'
import { takeGoneInventories } from '../reconcile/teardown/gone.js'
import { takeInventory } from '../reconcile/teardown/inventory.js'
import { listTeardowns, type TeardownList } from '../reconcile/teardown/list.js'
import { removedBy } from '../reconcile/teardown/plan.js'
import type { Spared } from '../reconcile/teardown/spared.js'
import { findRecord } from '../site/identity/find-record.js'
import { identify } from '../site/identity/identify.js'
import { otherOwner } from '../site/identity/ownership.js'
import { whereaboutsOf } from '../site/identity/whereabouts.js'
import { loadSite, unmanagedSite } from '../site/site.js'
import { type Checkout, checkoutAt, checkoutOfNone } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { knownSites, type SiteEntry, siteNamed, sitesIn } from '../state/known-sites.js'
import { withCheckoutLock } from '../state/lock.js'
import { blankRecord, claimsOf, currentRecord } from '../state/record.js'
import { recordOwnership, recordRemovedStores } from '../state/record-changes.js'
import { type Leaving, planRemoval, type Removal } from './removal-plan.js'
import { type Confirm, checkUnchanged, claimForTeardown, type Teardown, teardownOf } from './teardown.js'
import { checkNotNested } from './up.js'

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

/** A clean, and then the site's images, contexts and record. It needs no folder, and never deletes one. */
export async function remove(name: string, options: RemoveOptions): Promise<RemoveOutcome> {
  const { dryRun, reporter, signal, noSnapshot } = options
  const find = async (): Promise<{ site: SiteEntry; all: SiteEntry[]; dir: string | undefined }> => {
    const all = knownSites(await readConfig())
    const site = siteNamed(all, name)
    checkLocal(site)
    return { site, all, dir: await folderOf(site) }
  }
  const { site, all, dir } = await find()
  const { kind } = whereaboutsOf(site)
  if (kind === 'moved' || kind === 'out-of-reach')
    reporter.warn(
      `${site.dir} may not be deleted, but only ${kind === 'moved' ? 'moved' : 'on a disk that is unplugged'}.`,
    )
  const checkout = dir ? await checkoutOf(site, all, dir) : checkoutOfNone()
  return withEngine({ ...checkout, signal }, async (engine) => {
    const open = async (): Promise<Run> => ({
      site: dir ? await loadSite({ ...checkout, signal }) : unmanagedSite({ ...checkout, signal }),
      engine,
      reporter,
    })
    const plan = async (skipSnapshot: boolean): Promise<Removal> => {
      const [run, now] = await Promise.all([open(), find()])
      checkUnchanged(dir, now.dir)
      const leaving = dir
        ? [await leavingFolder(run, now.site, now.all, skipSnapshot)]
        : await leavingGone(run, [now.site], now.all, skipSnapshot)
      return planRemoval(run, leaving)
    }
    const run = await open()
    if (dryRun) return showRemoval(run, await plan(noSnapshot))
    checkNotNested(run.site)
    return withCheckoutLock({ ...checkout, dir: dir ?? site.dir, signal }, reporter.note, (hold) =>
      performRemoval(withSignal(run, hold.signal), plan, `delete ${site.name}`, options),
    )
  })
}

export async function leavingGone(
  run: Run,
  sites: SiteEntry[],
  all: SiteEntry[],
  noSnapshot: boolean,
): Promise<Leaving[]> {
  const leaving: Leaving[] = []
  for (const { site, inventories, kept } of await takeGoneInventories(run, sites)) {
    const teardowns: Teardown[] = []
    for (const inventory of inventories)
      teardowns.push(await teardownOf(run, inventory, 'clean', { kind: 'remove', folderGone: true }, noSnapshot))
    // Another folder may stand at that path now, and then the contexts are that one's.
    const contexts = whereaboutsOf({ ...site, record: undefined }).kind === 'present' ? [] : sitesIn(all, site.dir)
    // A site that has only a context may leave a snapshot too, and a record says where that is.
    const hasData = teardowns.some(({ removedStores }) => removedStores.length > 0)
    const record = site.record ?? (hasData ? blankRecord(site.dir) : undefined)
    leaving.push({ site, teardowns, kept, forget: forgetStep(site, contexts, record, true) })
  }
  return leaving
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

async function leavingFolder(run: Run, site: SiteEntry, all: SiteEntry[], noSnapshot: boolean): Promise<Leaving> {
  const projectOf = ({ context }: SiteEntry): string | undefined => context?.['compose-project-name']
  const contexts = sitesIn(all, site.dir).filter((each) => projectOf(each) === projectOf(site))
  const inventory = await takeInventory(run).catch((error: unknown) => {
    // A context can name a folder that has never held a project.
    if (!hasErrorCode(error, 'ComposeFileMissing')) throw error
  })
  const owner = inventory && otherOwner({ ...inventory.survey, ...inventory, record: inventory.stored.record })
  if (!inventory || owner) {
    const dir = owner && ('folder' in owner ? owner.folder : (owner.neighbour.location ?? owner.neighbour.record.dir))
    const kept: Spared[] =
      inventory && dir ? [{ kind: 'project', target: inventory.name, reason: { kind: 'other-site', dir } }] : []
    return { site, teardowns: [], kept, forget: forgetStep(site, contexts, site.record, false) }
  }
  const teardown = await teardownOf(run, inventory, 'clean', { kind: 'remove', folderGone: false }, noSnapshot)
  const { name, stored, survey } = inventory
  const earlier = survey.stores.find(
    ({ kind, state, external, project, source }) =>
      kind !== 'folder' &&
      state === 'present' &&
      !external &&
      project !== name &&
      !teardown.removedStores.includes(source),
  )?.project
  const kept: Spared[] = earlier
    ? [{ kind: 'record', target: stored.record.dir, reason: { kind: 'earlier-project', project: earlier } }]
    : []
  return {
    site,
    teardowns: [teardown],
    kept,
    forget: forgetStep(site, contexts, earlier ? undefined : stored.record, false),
  }
}

function forgetStep(
  { name }: SiteEntry,
  named: SiteEntry[],
  record: ForgetStep['record'],
  folderGone: boolean,
): ForgetStep {
  const contexts = named.flatMap(({ context }) => context?.name ?? [])
  return { kind: 'forget', causes: [{ kind: 'removal', of: 'site' }], site: name, contexts, record, folderGone }
}

/** Absent when the folder is gone, or an unrelated one has taken its place. */
async function folderOf(site: SiteEntry): Promise<string | undefined> {
  const place = whereaboutsOf(site)
  if (!('dir' in place)) return undefined
  const isReplaced = place.kind === 'present' && (await findRecord(place.dir, async () => undefined)).displaced
  return isReplaced ? undefined : place.dir
}

/** The project is the one that `list` shows, whatever the shell or the files call it today. */
async function checkoutOf(site: SiteEntry, all: SiteEntry[], dir: string): Promise<Checkout> {
  const checkout = checkoutAt(dir, site.context)
  const ofOthers = sitesIn(all, site.dir).map(({ context }) => context?.['compose-project-name'])
  const claimed = site.record && claimsOf(site.record).find(({ name }) => !ofOthers.includes(name))?.name
  const name = site.context?.['compose-project-name'] ?? claimed
  const withName = (set: string | undefined): Checkout => ({
    ...checkout,
    env: { ...checkout.env, COMPOSE_PROJECT_NAME: set },
  })
  const plain = withName(site.context?.['compose-project-name'])
  // A name in the environment counts as the user's choice, so it is set only where it has to be.
  const { identity } = await identify(openProject((await loadSite(plain)).checkout), {
    provisional: false,
    preview: true,
  })
  return name === undefined || name === identity.name ? plain : withName(name)
}

function checkLocal({ name, context }: SiteEntry): void {
  if (context?.type !== 'remote') return
  throw new SitectlError(`The context "${name}" is remote, and remove works only on a local site.`, {
    code: 'RemoteContext',
    advice: [`To forget only the context: ${commandText(['sitectl', 'config', 'delete-context', name])}`],
  })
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
