import { openProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { commandText } from '../lib/text.js'
import { type Run, withSignal } from '../reconcile/run.js'
import { takeInventory } from '../reconcile/teardown/inventory.js'
import type { Spared } from '../reconcile/teardown/spared.js'
import { findRecord } from '../site/identity/find-record.js'
import { identify } from '../site/identity/identify.js'
import { otherOwner } from '../site/identity/ownership.js'
import { loadSite, unmanagedSite } from '../site/site.js'
import { type Checkout, checkoutAt, checkoutOfNone } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { knownSites, type SiteEntry, siteNamed, sitesIn } from '../state/known-sites.js'
import { withCheckoutLock } from '../state/lock.js'
import { claimsOf } from '../state/record.js'
import { whereaboutsOf } from '../state/whereabouts.js'
import { forgetStep, planGoneSites, planRemoval, type Removal, type SiteRemoval } from './removal-plan.js'
import { performRemoval, type RemoveOptions, type RemoveOutcome, showRemoval } from './removal-run.js'
import { checkUnchanged, teardownOf } from './teardown.js'
import { checkNotNested } from './up.js'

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
        ? [await planSiteInFolder(run, now.site, now.all, skipSnapshot)]
        : await planGoneSites(run, [now.site], now.all, skipSnapshot)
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

async function planSiteInFolder(
  run: Run,
  site: SiteEntry,
  all: SiteEntry[],
  noSnapshot: boolean,
): Promise<SiteRemoval> {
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
