import { createHash } from 'node:crypto'
import { rename } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { type Pack, pack } from 'tar-stream'
import { SitectlError } from '../lib/errors.js'
import { statIfPresent } from '../lib/files.js'
import { diskError } from './failures.js'
import type { Snapshot } from './library.js'
import { formatManifest, MANIFEST_FILE, partsOf } from './manifest.js'
import { clearLeftovers, discard, partialName } from './partial.js'
import { flush, readPart, writePart } from './parts.js'
import { Meter, type Watch } from './progress.js'

// An export is a plain tar of the snapshot's files: the manifest, its checksum, the credentials, then the stores.

export const CHECKSUM_FILE = 'manifest.sha256'

/** Writes one private file, whole or not at all. A damaged snapshot is not exported. */
export async function exportSnapshot(snapshot: Snapshot, file: string, options: Watch = {}): Promise<void> {
  if (statIfPresent(file)) {
    throw new SitectlError(`${file} already exists.`, { code: 'FileExists', advice: ['Choose another file name.'] })
  }
  const folder = dirname(file)
  const name = partialName()
  const partial = join(folder, name)
  let tar: Pack | undefined
  try {
    await clearLeftovers(folder)
    tar = packSnapshot(snapshot, options)
    await writePart(folder, name, tar as AsyncIterable<Uint8Array>)
    await flush(partial)
    await rename(partial, file)
  } catch (error) {
    tar?.destroy()
    await discard(partial)
    throw diskError('write', file, error)
  }
}

/** The bytes of an export. */
export function packSnapshot(snapshot: Snapshot, watch: Watch = {}): Pack {
  const tar = pack()
  void addFiles(tar, snapshot, new Meter(watch, snapshot.bytes)).catch((error: Error) => tar.destroy(error))
  return tar
}

/** As `sha256sum` writes it. */
export function checksumLine(manifest: Buffer): Buffer {
  return Buffer.from(`${createHash('sha256').update(manifest).digest('hex')}  ${MANIFEST_FILE}\n`)
}

async function addFiles(tar: Pack, snapshot: Snapshot, meter: Meter): Promise<void> {
  const header = { mode: 0o600, mtime: new Date(snapshot.createdAt) }
  const manifest = formatManifest(snapshot)
  tar.entry({ ...header, name: MANIFEST_FILE }, manifest)
  tar.entry({ ...header, name: CHECKSUM_FILE }, checksumLine(manifest))
  for (const part of partsOf(snapshot)) {
    const entry = tar.entry({ ...header, name: part.file, size: part.bytes })
    await pipeline(meter.count(readPart(snapshot.folder, part)), entry as unknown as NodeJS.WritableStream)
  }
  tar.finalize()
}
