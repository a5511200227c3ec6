import { rmSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { writeJson } from '../lib/json-file.js'
import { unique } from '../lib/lists.js'
import { moveAnchor, removeAnchor, setAnchor } from './anchor.js'
import type { DatabasePasswords } from './database-passwords.js'
import { recordFile } from './files.js'
import { changeData } from './folders.js'
import { type ImageRecord, withReplaced } from './image-record.js'
import type { LastStart } from './last-start.js'
import { type CheckoutRecord, claimsOf, currentRecord, type UnfinishedRestore, withoutStores } from './record.js'

// The only code that writes a record. Each function saves its change, and returns the changed record.

/** What a checkout is, and what it holds. */
export type Ownership = Partial<
  Pick<
    CheckoutRecord,
    | 'folderId'
    | 'history'
    | 'formerDirs'
    | 'own'
    | 'uses'
    | 'plugin'
    | 'project'
    | 'earlierProjects'
    | 'folders'
    | 'writers'
    | 'library'
    | 'unfinishedRestore'
    | 'credentialsUnknown'
  >
>

export interface Handover {
  /** The record of another folder that stood at this path. */
  displaced?: CheckoutRecord
  /** The records that this one takes the place of. */
  superseded: CheckoutRecord[]
}

export function recordOwnership(record: CheckoutRecord, ownership: Ownership, handover?: Handover): CheckoutRecord {
  const { displaced, superseded = [] } = handover ?? {}
  const isSuperseded = superseded.some((each) => displaced && recordFile(each) === recordFile(displaced))
  if (displaced && (claimsOf(displaced).length > 0 || displaced.library) && !isSuperseded)
    moveAnchor(displaced, save({ ...displaced, displaced: true }))
  const saved = save({ ...record, ...ownership })
  setAnchor(saved)
  for (const each of superseded) if (recordFile(each) !== recordFile(saved)) forget(each)
  return saved
}

export function recordCredentials(
  record: CheckoutRecord,
  present: { path: string; fingerprint: string; generated: boolean }[],
): CheckoutRecord {
  const fingerprints = Object.fromEntries(present.map(({ path, fingerprint }) => [path, fingerprint]))
  return save({
    ...record,
    secrets: unique([...record.secrets, ...present.flatMap(({ path, generated }) => (generated ? [path] : []))]),
    credentials: { ...record.credentials, ...fingerprints },
    credentialsUnknown: undefined,
  })
}

/** What an earlier, unfinished init noted stays: its containers still hold the oldest files. */
export function recordInitStarted(
  record: CheckoutRecord,
  stamps: Record<string, string>,
  containers: string[],
): CheckoutRecord {
  const { beforeInit } = record
  return save({
    ...record,
    initFinished: false,
    beforeInit: {
      artifacts: { ...stamps, ...beforeInit?.artifacts },
      containers: unique([...(beforeInit?.containers ?? []), ...containers]),
    },
  })
}

export function recordInitFinished(record: CheckoutRecord): CheckoutRecord {
  return save({ ...record, initFinished: true })
}

export function recordFirstStartDue(record: CheckoutRecord, isDue: boolean): CheckoutRecord {
  return Boolean(record.firstStartDue) === isDue ? record : save({ ...record, firstStartDue: isDue || undefined })
}

export function recordPortsReset(dir: string): void {
  const record = currentRecord(dir)
  if (record.own?.ports?.length)
    save({ ...record, own: { ...record.own, ports: [] }, uses: { ...record.uses, ports: [] } })
}

export function recordCopies(record: CheckoutRecord, copies: Record<string, string>): CheckoutRecord {
  return save({ ...record, copies: { ...record.copies, ...copies } })
}

export function recordExampleKeys(record: CheckoutRecord, had: Record<string, string[]>): CheckoutRecord {
  const exampleKeys = { ...record.exampleKeys, ...had }
  return isDeepStrictEqual(record.exampleKeys ?? {}, exampleKeys) ? record : save({ ...record, exampleKeys })
}

export function recordImages(record: CheckoutRecord, images: [string, ImageRecord][]): CheckoutRecord {
  if (images.length === 0) return record
  const now = { ...record.images, ...Object.fromEntries(images) }
  return save({ ...record, images: now, formerImages: withReplaced(record.formerImages, record.images, now) })
}

export function recordUpStarted(record: CheckoutRecord, lastStart: LastStart): CheckoutRecord {
  return save({ ...record, lastStart, stoppedForCopy: undefined, stoppedContainers: undefined })
}

export function recordHooksRun(record: CheckoutRecord): CheckoutRecord {
  const { lastStart } = record
  return lastStart?.hooksUnprovenSince
    ? save({ ...record, lastStart: { ...lastStart, hooksUnprovenSince: undefined } })
    : record
}

/** No container holds an artifact from before the init any more. */
export function recordInitApplied(record: CheckoutRecord): CheckoutRecord {
  return save({ ...record, beforeInit: undefined })
}

export function recordUpFinished(record: CheckoutRecord, lastStart: LastStart): CheckoutRecord {
  return save({ ...record, lastStart, beforeInit: undefined, forkOf: undefined })
}

export function recordStoppedForCopy(dir: string, stopped: boolean, containers?: string[]): void {
  const record = currentRecord(dir)
  if (Boolean(record.stoppedForCopy) === stopped && !containers) return
  const stoppedContainers = stopped ? (containers ?? record.stoppedContainers) : undefined
  save({ ...record, stoppedForCopy: stopped || undefined, stoppedContainers })
}

/** Notes what a copy has taken over from its source. */
export function recordFork(dir: string, inherited: Partial<CheckoutRecord>): CheckoutRecord {
  return save({ ...currentRecord(dir), ...inherited })
}

export function recordHooksSkipped(dir: string, since: number): void {
  const record = currentRecord(dir)
  const { lastStart } = record
  if (lastStart)
    save({ ...record, lastStart: { ...lastStart, hooksUnprovenSince: lastStart.hooksUnprovenSince ?? since } })
}

export function recordRestoreStarted(record: CheckoutRecord, started: UnfinishedRestore): CheckoutRecord {
  const earlier = record.unfinishedRestore
  const stores = unique([...(earlier?.stores ?? []), ...started.stores])
  return save({ ...record, unfinishedRestore: { ...started, stores, undoable: (earlier ?? started).undoable } })
}

/** The credentials are now the snapshot's, so one that is missing has come later and opens nothing. */
export function recordRestoreFinished(
  record: CheckoutRecord,
  sources: string[],
  { writers, firstStartDue }: Pick<CheckoutRecord, 'writers' | 'firstStartDue'>,
): CheckoutRecord {
  const { unfinishedRestore, writers: others } = withoutStores(record, sources)
  return save({
    ...record,
    unfinishedRestore,
    writers: { ...others, ...writers },
    credentialsUnknown: undefined,
    databasePasswords: undefined,
    firstStartDue,
  })
}

/** Restored data was made with these, so a missing one must not be generated anew. */
export function recordSecretsNeeded(dir: string, paths: string[]): void {
  const record = currentRecord(dir)
  if (paths.length > 0) save({ ...record, secrets: unique([...record.secrets, ...paths]) })
}

export function recordDatabasePasswords(record: CheckoutRecord, databasePasswords: DatabasePasswords): CheckoutRecord {
  return isDeepStrictEqual(record.databasePasswords ?? {}, databasePasswords)
    ? record
    : save({ ...record, databasePasswords })
}

export function recordRemovedStores(record: CheckoutRecord, sources: string[]): CheckoutRecord {
  return sources.length > 0 ? save(withoutStores(record, sources)) : record
}

/** A record outlives a clean while any data or snapshot does. So do its images: without their record a stale one would be trusted. */
export function recordCleaned(record: CheckoutRecord, left: Ownership, hasSnapshots: boolean): void {
  const cleaned = { ...record, ...left, initFinished: true, beforeInit: undefined, lastStart: undefined }
  if (claimsOf(cleaned).length + (cleaned.folders?.length ?? 0) > 0) save(cleaned)
  else if (Object.keys(record.images).length === 0 && !hasSnapshots) forget(record)
  else
    save({
      ...cleaned,
      keptName: undefined,
      secrets: [],
      credentials: undefined,
      databasePasswords: undefined,
      copies: {},
    })
}

export function recordRemoved(record: CheckoutRecord): void {
  forget(record)
}

function save(record: CheckoutRecord): CheckoutRecord {
  changeData(() => writeJson(recordFile(record), record, true))
  return record
}

function forget(record: CheckoutRecord): void {
  changeData(() => rmSync(recordFile(record), { force: true }))
  removeAnchor(record)
}
