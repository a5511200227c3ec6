import type { Model } from '../../compose/model.js'
import { blankRecord, type CheckoutRecord, readAllRecords } from '../../state/record.js'
import type { Artifact } from '../artifacts/artifacts.js'
import type { Site } from '../site.js'
import { folderIdOf, hasLeft } from './folders.js'

export interface Recalled {
  record: CheckoutRecord
  recordDamaged: boolean
  /** The vanished folder whose record this checkout takes over. */
  movedFrom: string | undefined
}

export interface RecallFacts {
  stored: CheckoutRecord | 'damaged'
  model: Model | undefined
  /** Its name, if the project has containers or volumes. */
  liveProject: string | undefined
  artifacts: Artifact[]
}

/** The record that applies: the checkout's own, the one it had before it moved, or the safest guess at a damaged one. */
export function recall({ checkout: { dir } }: Site, { stored, model, liveProject, artifacts }: RecallFacts): Recalled {
  if (stored === 'damaged') {
    const secrets = artifacts.filter(({ value_from }) => value_from === 'RandomSecret').map(({ path }) => path)
    const images = Object.fromEntries(Object.keys(model?.services ?? {}).map((name) => [name, { id: '', recipe: '' }]))
    const record = { ...blankRecord(dir), initFinished: false, secrets, images }
    return { record, recordDamaged: true, movedFrom: undefined }
  }
  const former = stored.project ? undefined : formerRecord(dir, liveProject)
  if (!former) return { record: stored, recordDamaged: false, movedFrom: undefined }
  const initFinished = stored.initFinished && former.initFinished
  const record = { ...former, dir, initFinished, copies: { ...former.copies, ...stored.copies } }
  return { record, recordDamaged: false, movedFrom: former.dir }
}

/** A renamed folder is known by its inode, since its project's name may have changed with it. A copied one, by that name. */
function formerRecord(dir: string, liveProject: string | undefined): CheckoutRecord | undefined {
  const others = readAllRecords().filter((record) => record.dir !== dir)
  const id = folderIdOf(dir)
  const [latest] = others
    .filter(({ project }) => project && project.name === liveProject)
    .sort((a, b) => (b.project?.claimedAt ?? 0) - (a.project?.claimedAt ?? 0))
  const renamed = others.find(({ folderId }) => id !== undefined && folderId === id)
  return [renamed, latest].find((record) => record && hasLeft(record.dir, dir))
}
