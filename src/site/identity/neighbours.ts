import { resolve } from 'node:path'
import { unique } from '../../lib/lists.js'
import { isLocked, recordFile } from '../../state/files.js'
import { type CheckoutRecord, type Claim, claimsOf, readAllRecords } from '../../state/record.js'
import type { FoundRecord } from './find-record.js'
import { locate } from './folders.js'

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
  const wanted = new Set(sources)
  return otherRecords(found)
    .filter(
      (record) =>
        claimsOf(record).some((claim) => claim.name === name) || sourcesOf(record).some((each) => wanted.has(each)),
    )
    .map((record) => asNeighbour(record, found.record.dir))
}

/** The records of every checkout but this one. */
export function otherRecords({ record: own, former, displaced }: FoundRecord): CheckoutRecord[] {
  const ownFiles = [own, ...(former ? [former] : [])].map(recordFile)
  const others = readAllRecords().filter((record) => !ownFiles.includes(recordFile(record)))
  return [...others, ...(displaced ? [displaced] : [])]
}

/** Another record, as seen from the checkout at `dir`. */
export function asNeighbour(record: CheckoutRecord, dir: string): Neighbour {
  return { record, location: locate(record, dir), busy: record.dir !== dir && isLocked(record.dir) }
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
