import { blankRecord, type CheckoutRecord } from '../cache/record.js'
import type { Model } from '../docker/model.js'
import type { Site } from '../plugins/site.js'
import type { Artifact } from './artifacts.js'
import { otherClaims } from './neighbours.js'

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
  const claims = stored.project || liveProject === undefined ? [] : otherClaims(dir, liveProject)
  const [latest] = claims.sort((a, b) => (b.record.project?.claimedAt ?? 0) - (a.record.project?.claimedAt ?? 0))
  if (!latest?.gone) return { record: stored, recordDamaged: false, movedFrom: undefined }
  const initFinished = stored.initFinished && latest.record.initFinished
  const record = { ...latest.record, dir, initFinished, copies: { ...latest.record.copies, ...stored.copies } }
  return { record, recordDamaged: false, movedFrom: latest.record.dir }
}
