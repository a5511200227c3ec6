import type { Model } from '../../compose/model.js'
import { folderName } from '../../compose/project.js'
import { historyOf, isLinkedWorktree } from '../../lib/git.js'
import { unique, uniqueBy } from '../../lib/lists.js'
import { existsElsewhere } from '../../state/anchor.js'
import { findRenamed, folderIdOf, isSameFolder } from '../../state/folder-id.js'
import { blankRecord, type CheckoutRecord, claimsOf, readAllRecords, readRecord } from '../../state/record.js'
import { fingerprintAt } from '../artifacts/generated-keys.js'
import { locate } from './folders.js'
import { findNeighbours } from './neighbours.js'

export interface FoundRecord {
  record: CheckoutRecord
  damaged: boolean
  /** The record that this checkout had in another place. */
  former?: CheckoutRecord
  /** The record at this path, when it is about another folder that stood here. */
  displaced?: CheckoutRecord
}

/**
 * The record that applies to the folder at `dir`: its own, the one it had before it moved, or a blank one.
 * `getModel` is asked only when the folder is not known. With `adopt`, the user vouches that a gone checkout was this one.
 */
export async function findRecord(
  dir: string,
  getModel: () => Promise<Model | undefined>,
  adopt = false,
): Promise<FoundRecord> {
  const found = await findOnEvidence(dir, getModel)
  return adopt && !found.former ? withGoneCheckout(found, await getModel()) : found
}

async function findOnEvidence(dir: string, getModel: () => Promise<Model | undefined>): Promise<FoundRecord> {
  const stored = readRecord(dir)
  if (stored === 'damaged') return { record: { ...blankRecord(dir), initFinished: false }, damaged: true }
  const id = folderIdOf(dir)
  const own = stored && isSameFolder(stored, dir, id) !== false ? stored : undefined
  if (own?.project) return { record: own, damaged: false }

  const others = readAllRecords().filter((record) => record.dir !== dir || record.displaced)
  const renamed = others.find((record) => isSameFolder(record, dir, id))
  if (!renamed && stored && !own && (await isSameCheckoutMadeAgain(stored, dir)))
    return { record: stored, damaged: false }
  const former = renamed ?? (await findByHistory(others, dir, getModel))
  const displaced = own ? undefined : stored
  if (!former) return { record: own ?? blankRecord(dir), damaged: false, displaced }
  return { record: afterMove(former, own ?? blankRecord(dir)), damaged: false, former, displaced }
}

/** Takes over the record of a gone checkout that claims the model's project or one of its volumes. */
function withGoneCheckout(found: FoundRecord, model: Model | undefined): FoundRecord {
  const volumes = Object.values(model?.volumes ?? {}).flatMap(({ name, external }) => (external ? [] : [name]))
  const former = findNeighbours(found, model?.name, volumes).find(({ location }) => !location)?.record
  if (!former) return found
  const { record } = found
  const merged = record.project
    ? { ...record, earlierProjects: [...(record.earlierProjects ?? []), ...claimsOf(former)] }
    : afterMove(former, record)
  return { ...found, record: { ...merged, history: undefined, credentialsUnknown: true }, former }
}

/** Whether the folder that took the place of the record's is that checkout again: cloned anew, or from a backup. */
async function isSameCheckoutMadeAgain(record: CheckoutRecord, dir: string): Promise<boolean> {
  if (findRenamed(record) || existsElsewhere(record, dir)) return false
  // The first release recorded no history, and went by the path alone.
  if (!record.history || !record.project) return true
  return (await sharingHistory([record], dir)).length > 0 || (record.secrets.length > 0 && holdsSecrets(record, dir))
}

async function findByHistory(
  records: CheckoutRecord[],
  dir: string,
  getModel: () => Promise<Model | undefined>,
): Promise<CheckoutRecord | undefined> {
  const gone = records.filter(
    (record) => record.project && record.history?.length && !locate(record, dir) && !existsElsewhere(record, dir),
  )
  const related = await sharingHistory(gone, dir)
  if (related.length === 0) return undefined
  const name = (await getModel())?.name
  related.sort((a, b) => (b.project?.claimedAt ?? 0) - (a.project?.claimedAt ?? 0))
  const sameName = related.find(({ project }) => project?.name === name)
  // Under another name, a new clone or worktree is a new site. A folder that was moved has its secrets with it.
  return sameName ?? (isLinkedWorktree(dir) ? undefined : related.find((record) => holdsSecrets(record, dir)))
}

async function sharingHistory(records: CheckoutRecord[], dir: string): Promise<CheckoutRecord[]> {
  if (records.length === 0) return []
  const history = await historyOf(dir)
  return records.filter((record) => record.history?.some((root) => history.includes(root)))
}

function holdsSecrets({ secrets, credentials }: CheckoutRecord, dir: string): boolean {
  return secrets.every((path) => credentials?.[path] === fingerprintAt(dir, path))
}

/** A name that came from the old folder stays, or the site would start again with empty volumes. */
function afterMove(former: CheckoutRecord, own: CheckoutRecord): CheckoutRecord {
  const name = folderName(former.dir)
  const hadName = claimsOf(former).some((claim) => claim.name === name)
  // The folder may have been renamed to match a name that the user had set.
  const needsName = hadName && (former.project?.name === name || former.project?.name !== folderName(own.dir))
  return {
    ...former,
    dir: own.dir,
    displaced: undefined,
    library: former.library ?? own.library,
    formerDirs: [...(former.formerDirs ?? []), former.dir].filter((each) => each !== own.dir),
    keptName: former.keptName ?? (needsName ? name : undefined),
    // What a clean has left to the folder's own record still needs its credentials.
    earlierProjects: [...(former.earlierProjects ?? []), ...claimsOf(own)],
    folders: uniqueBy([...(former.folders ?? []), ...(own.folders ?? [])], ({ source }) => source),
    secrets: unique([...former.secrets, ...own.secrets]),
    credentials: { ...former.credentials, ...own.credentials },
    initFinished: own.initFinished && former.initFinished,
    copies: { ...former.copies, ...own.copies },
  }
}
