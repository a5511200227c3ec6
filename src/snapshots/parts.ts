import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { hasErrorCode, messageOf } from '../lib/errors.js'
import { damagedError, diskError } from './failures.js'
import { decompress } from './gzip.js'
import type { Part, SavedStore } from './manifest.js'

// The files of a snapshot: each is written with its checksum, and checked as it is read.

export const READ_BYTES = 512 * 1024

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>

/** Writes a new private file. `flush` it before anything depends on it. */
export async function writePart(folder: string, file: string, chunks: Chunks): Promise<Part> {
  const hash = createHash('sha256')
  let bytes = 0
  const handle = await open(join(folder, file), 'wx', 0o600)
  try {
    for await (const chunk of chunks) {
      const written = handle.appendFile(chunk)
      hash.update(chunk)
      bytes += chunk.length
      await written
    }
  } finally {
    await handle.close()
  }
  return { file, bytes, sha256: hash.digest('hex') }
}

/** Waits until a file or folder is on the disk, so that a power cut cannot lose it. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r')
  try {
    await handle.sync()
  } finally {
    await handle.close()
  }
}

/** Throws, at the latest after the last chunk, if the file is not what the manifest says. */
export async function* readPart(folder: string, part: Part): AsyncGenerator<Buffer> {
  const path = join(folder, part.file)
  const hash = createHash('sha256')
  let bytes = 0
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES }) as AsyncIterable<Buffer>) {
      bytes += chunk.length
      if (bytes > part.bytes) break
      hash.update(chunk)
      yield chunk
    }
  } catch (error) {
    throw hasErrorCode(error, 'ENOENT')
      ? damagedError(folder, `${part.file} is missing.`)
      : diskError('read', path, error)
  }
  checkPart(folder, part, { bytes, sha256: hash.digest('hex') })
}

export function checkPart(place: string, expected: Part, found: Omit<Part, 'file'>): void {
  if (found.bytes !== expected.bytes) throw damagedError(place, `${expected.file} has the wrong size.`)
  if (found.sha256 !== expected.sha256) throw damagedError(place, `${expected.file} does not match its checksum.`)
}

/** A store's tar stream. It never gives more bytes than the manifest says. */
export async function* unpackStore(folder: string, store: SavedStore, place = folder): AsyncGenerator<Buffer> {
  let bytes = 0
  try {
    for await (const chunk of decompress(readPart(folder, store))) {
      bytes += chunk.length
      if (bytes > store.unpackedBytes) break
      yield chunk
    }
  } catch (error) {
    const isZlib = hasErrorCode(error, 'Z_DATA_ERROR', 'Z_BUF_ERROR', 'Z_NEED_DICT')
    throw isZlib ? damagedError(place, `${store.file}: ${messageOf(error)}.`) : error
  }
  if (bytes !== store.unpackedBytes) throw damagedError(place, `${store.file} unpacks to the wrong size.`)
}
