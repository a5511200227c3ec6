import { isAbsolute } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Resource } from '../../compose/model.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin } from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import { uniqueBy } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { storeLabel } from '../../site/data/credentials.js'
import { hasData } from '../../site/data/emptiness.js'
import { type DataStore, placeOf } from '../../site/data/stores.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import { brokenStores } from '../guards.js'
import type { Run } from '../run.js'
import { reasonToLeaveOut, type SavableStore, type SnapshotContents } from './contents.js'
import { matchStores, otherImagesOf, type RestoreFacts, type RestorePlan } from './restore-plan.js'

export interface CopyWork {
  source: { run: Run; facts: SiteFacts }
  facts: SiteFacts
  survey: DataSurvey
  plan: CopyPlan
}

/** Which of a site's stores a fork copies, and where to. */
export interface CopyPlan extends Pick<RestorePlan, 'stores' | 'emptied' | 'otherImages'> {
  pairs: { from: SavableStore; to: DataStore }[]
  leftOut: SnapshotContents['leftOut']
  /** These may get data until their containers stop, or show it only once their volume is created. */
  mayHaveData: DataStore[]
}

export async function planCopy(source: SnapshotContents, facts: RestoreFacts): Promise<CopyPlan> {
  const own = storesInCare(facts, facts.survey, source)
  // What Compose has replaced is not the site's data any more.
  const current = source.stores.filter((store) => placeOf(store) === store.name)
  const pairs: CopyPlan['pairs'] = []
  const leftOut = source.leftOut.filter(({ reason }) => reason !== 'earlier-name')
  for (const { saved: from, store: to } of matchStores(facts, own, current, false)) {
    const reason = to ? await reasonNotToCopy(source.facts, from, facts, to) : 'no-such-store'
    if (to && !reason) pairs.push({ from, to })
    else if (reason && from.inUse) leftOut.push({ name: from.name, reason })
  }
  const stores = pairs.map(({ to }) => to)
  const emptied = halfCopied(facts, own)
  return {
    pairs,
    stores,
    emptied,
    leftOut,
    mayHaveData: stores.filter(
      (store) =>
        !emptied.some((each) => each.source === store.source) &&
        (store.state === 'present' || storageOf(facts, store) !== undefined),
    ),
    otherImages: uniqueBy(
      pairs.flatMap(({ from, to }) => otherImagesOf(facts, from, to)),
      ({ service }) => service,
    ),
  }
}

/** The stores that would show that a checkout has data of its own. */
export function storesInTheWay(facts: SiteFacts, survey: DataSurvey, source: SnapshotContents): DataStore[] {
  const own = storesInCare(facts, survey, source)
  const broken = halfCopied(facts, own).map((store) => store.source)
  return own.filter((store) => store.state === 'present' && !broken.includes(store.source))
}

export async function checkHasNoData(run: Run, stores: DataStore[]): Promise<void> {
  const filled: DataStore[] = []
  for (const store of stores) if (await hasData(run, [store])) filled.push(store)
  if (filled.length === 0) return
  const { dir } = run.site.checkout
  throw new SitectlError(`${dir} has data of its own, and a fork never replaces that.`, {
    code: 'TargetHasData',
    details: filled.map(storeLabel),
    advice: [
      'Fork to another folder.',
      `Or delete that data first: ${commandText(['cd', dir])} && sitectl compose clean`,
    ],
  })
}

/** A volume of the source is never the copy's, whatever the copy's files call it. */
function storesInCare(facts: SiteFacts, survey: DataSurvey, source: SnapshotContents): DataStore[] {
  const isSources = (store: DataStore): boolean =>
    store.kind !== 'folder' && source.stores.some((each) => each.kind !== 'folder' && each.source === store.source)
  return survey.stores.filter((store) => !reasonToLeaveOut(facts, survey, store) && !isSources(store))
}

function halfCopied(facts: SiteFacts, stores: DataStore[]): DataStore[] {
  return facts.stored.record.unfinishedRestore?.fork ? brokenStores(facts, stores) : []
}

/** A volume's options can put it in a folder or on a server. Two volumes can then be one place. */
async function reasonNotToCopy(
  source: SiteFacts,
  from: DataStore,
  facts: SiteFacts,
  to: DataStore,
): Promise<string | undefined> {
  const options = storageOf(facts, to)?.driver_opts
  if (!options?.device) return undefined
  if (options.type === 'tmpfs') return 'memory'
  if (isDeepStrictEqual(options, storageOf(source, from)?.driver_opts)) return 'same-place'
  const isInCheckout = isAbsolute(options.device) && isWithin(facts.identity.project.dir, options.device)
  const isCode =
    options.device === facts.identity.project.dir || (isInCheckout && (await trackedFiles([options.device])).length > 0)
  return isCode ? 'tracked' : undefined
}

/** The volume's definition, if that says where it is kept. */
function storageOf({ identity }: SiteFacts, { kind, name }: DataStore): Resource | undefined {
  const volume = kind === 'volume' ? bestModel(identity.loaded)?.volumes?.[name] : undefined
  return volume?.driver_opts || (volume?.driver ?? 'local') !== 'local' ? volume : undefined
}
