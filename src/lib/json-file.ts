import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'

/** Writes atomically, for this user alone. `durable` waits until it is on the disk. */
export function writeJson(file: string, value: object, durable: boolean): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  writeFileAtomic.sync(file, JSON.stringify(value), { mode: 0o600, fsync: durable })
}
