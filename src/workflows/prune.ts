import { withEngine } from '../docker/engine.js'
import { unique } from '../lib/lists.js'
import { type Run, withSignal } from '../reconcile/run.js'
import type { RemoveSnapshotStep } from '../reconcile/steps/step.js'
import type { DueImage } from '../reconcile/teardown/images.js'
import type { Spared } from '../reconcile/teardown/spared.js'
import { libraryOf } from '../site/data/library.js'
import { formerImagesOf } from '../site/images/owned.js'
import { unmanagedSite } from '../site/site.js'
import { listSnapshots } from '../snapshots/library.js'
import { leftLibraries } from '../snapshots/removed-sites.js'
import { checkoutOfNone } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { knownSites, type SiteEntry } from '../state/known-sites.js'
import { withCheckoutLock } from '../state/lock.js'
import { type CheckoutRecord, isOnDaemon, readAllRecords } from '../state/record.js'
import { whereaboutsOf } from '../state/whereabouts.js'
import { planGoneSites, planRemoval, type Removal } from './removal-plan.js'
import { performRemoval, type RemoveOptions, type RemoveOutcome, showRemoval } from './removal-run.js'

const SNAPSHOTS_STAY_MS = 30 * 24 * 60 * 60 * 1000

/** Removes the sites whose folder was deleted, replaced builds, and the old snapshots of removed sites. */
export function prune(options: RemoveOptions): Promise<RemoveOutcome> {
  const { dryRun, noSnapshot, reporter, signal } = options
  const checkout = { ...checkoutOfNone(), signal }
  return withEngine(checkout, async (engine) => {
    const run = { site: unmanagedSite(checkout), engine, reporter }
    const { deleted } = await findDeleted(run, knownSites(await readConfig()))
    const dirs = unique(deleted.map(({ dir }) => dir)).sort()
    const plan = (skipSnapshot: boolean): Promise<Removal> => planPrune(run, dirs, skipSnapshot)
    if (dryRun) return showRemoval(run, await plan(noSnapshot))
    const locking = (held: Run, [dir, ...rest]: string[]): Promise<RemoveOutcome> =>
      dir === undefined
        ? performRemoval(held, plan, 'prune', options)
        : withCheckoutLock({ ...held.site.checkout, dir }, reporter.note, (hold) =>
            locking(withSignal(held, hold.signal), rest),
          )
    return locking(run, dirs)
  })
}

/** `dirs` are the folders that were found deleted before their locks were taken. */
async function planPrune(run: Run, dirs: string[], noSnapshot: boolean): Promise<Removal> {
  const all = knownSites(await readConfig())
  const { deleted, kept } = await findDeleted(run, all)
  const records = readAllRecords()
  const sites = deleted.filter(({ dir }) => dirs.includes(dir))
  const images = await Promise.all(records.map((record) => replacedBuilds(run, record)))
  const removal = await planRemoval(run, await planGoneSites(run, sites, all, noSnapshot), images.flat())
  return { ...removal, steps: [...removal.steps, ...oldSnapshots(records)], kept: [...removal.kept, ...kept] }
}

async function findDeleted({ engine }: Run, all: SiteEntry[]): Promise<{ deleted: SiteEntry[]; kept: Spared[] }> {
  const daemon = await engine.info()
  const judged = all.flatMap((site): { site: SiteEntry; reason?: Spared['reason'] }[] => {
    if (site.context?.type === 'remote') return []
    const place = whereaboutsOf(site)
    if (place.kind === 'present') return []
    if (place.kind === 'renamed') return [{ site, reason: { kind: 'renamed', dir: place.dir } }]
    if (place.kind !== 'deleted') return [{ site, reason: { kind: place.kind } }]
    // Only the record says what the site has there.
    const isElsewhere = site.record?.project && !isOnDaemon(site.record.project, daemon)
    return [{ site, reason: isElsewhere ? { kind: 'other-daemon' } : undefined }]
  })
  // The context of a checkout that has moved on has no record, but names a place that the moved one remembers.
  const former = all.flatMap(({ dir, record }) => (record?.formerDirs ?? []).map((from) => ({ from, dir })))
  const withMoves = judged.map(({ site, reason }) => {
    const dir = site.record ? undefined : former.find(({ from }) => from === site.dir)?.dir
    return { site, reason: reason ?? (dir ? ({ kind: 'renamed', dir } as const) : undefined) }
  })
  return {
    deleted: withMoves.flatMap(({ site, reason }) => (reason ? [] : [site])),
    kept: withMoves.flatMap(({ site, reason }) => (reason ? [{ kind: 'site', target: site.name, reason }] : [])),
  }
}

async function replacedBuilds({ engine }: Run, record: CheckoutRecord): Promise<DueImage[]> {
  // While a build is under way, or after one has failed, the image before it is the only one.
  const unfinished = Object.entries(record.images).filter(([, { id }]) => id === '')
  const images = await formerImagesOf(engine, record)
  return images
    .filter(({ service, tags }) => tags.length > 0 || !unfinished.some(([each]) => each === service))
    .map((image) => ({ ...image, of: 'old-image' }))
}

function oldSnapshots(records: CheckoutRecord[]): RemoveSnapshotStep[] {
  const inUse = new Set(records.map(libraryOf))
  const isOld = (time: string): boolean => Date.now() - Date.parse(time) > SNAPSHOTS_STAY_MS
  return leftLibraries()
    .filter(({ library, removedAt }) => !inUse.has(library) && isOld(removedAt))
    .flatMap(({ library, site }) =>
      listSnapshots(library).snapshots.map(
        ({ name, bytes }): RemoveSnapshotStep => ({
          kind: 'remove-snapshot',
          causes: [{ kind: 'removal', of: 'old-snapshot' }],
          library,
          name,
          site,
          bytes,
        }),
      ),
    )
}
