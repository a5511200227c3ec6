import { createHash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import objectHash from 'object-hash'

const LENGTH = 32

/** For data that people write, where the order of keys means nothing. */
export function fingerprint(value: object): string {
  return objectHash(value, { algorithm: 'sha256', respectType: false }).slice(0, LENGTH)
}

/** For bytes, and for data whose order is already fixed. It is many times quicker on a large model. */
export function digest(value: unknown): string {
  const bytes = typeof value === 'string' || value instanceof Uint8Array ? value : JSON.stringify(value ?? null)
  return createHash('sha256').update(bytes).digest('hex').slice(0, LENGTH)
}

/** `undefined` unless it is a file that this user can read. */
export function fileDigest(file: string): string | undefined {
  try {
    return statSync(file).isFile() ? digest(readFileSync(file)) : undefined
  } catch {
    return undefined
  }
}
