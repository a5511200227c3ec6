import { resolve } from 'node:path'
import { unique } from '../../lib/lists.js'
import { isLocked } from '../../state/files.js'
import { type CheckoutRecord, type Claim, claimsOf } from '../../state/record.js'
import type { FoundRecord } from './find-record.js'
import { locate } from './folders.js'
import { otherRecords } from './other-records.js'

/** Another checkout that sitectl has a record of. */
export interface Neighbour {
  record: CheckoutRecord
  /** Where it is now. Absent when it is gone. */
  location: string | undefined
  /** A sitectl command is at work in it. */
  busy: boolean
}

/** Those that claim this project's name, or one of these volumes or folders. */
export function findNeighbours(found: FoundRecord, name: string | undefined, sources: string[]): Neighbour[] {
  const own = found.record
  const wanted = new Set(sources)
  return otherRecords(found)
    .filter(
      (record) =>
        claimsOf(record).some((claim) => claim.name === name) || sourcesOf(record).some((each) => wanted.has(each)),
    )
    .map((record) => ({
      record,
      location: locate(record, own.dir),
      busy: record.dir !== own.dir && isLocked(record.dir),
    }))
}

export function volumesOf({ initVolumes, externalVolumes, stores = [] }: Claim): string[] {
  return unique([...initVolumes, ...externalVolumes, ...stores.map(({ source }) => source)])
}

export function foldersOf({ dir, folders = [] }: CheckoutRecord): string[] {
  return folders.map(({ source }) => resolve(dir, source))
}

function sourcesOf(record: CheckoutRecord): string[] {
  return [...claimsOf(record).flatMap(volumesOf), ...foldersOf(record)]
}
