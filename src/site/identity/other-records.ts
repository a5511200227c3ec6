import { recordFile } from '../../state/files.js'
import { type CheckoutRecord, readAllRecords } from '../../state/record.js'
import type { FoundRecord } from './find-record.js'

/** The records of every checkout but this one. */
export function otherRecords({ record: own, former, displaced }: FoundRecord): CheckoutRecord[] {
  const ownFiles = [own, ...(former ? [former] : [])].map(recordFile)
  const others = readAllRecords().filter((record) => !ownFiles.includes(recordFile(record)))
  return [...others, ...(displaced ? [displaced] : [])]
}
