import { createReadStream, existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { extract, type Header } from 'tar-stream'
import { messageOf, SitectlError } from '../lib/errors.js'
import { sum } from '../lib/lists.js'
import { TarCheck } from '../lib/tar.js'
import { entryRules } from './entry-rules.js'
import { CHECKSUM_FILE, checksumLine, packSnapshot } from './export.js'
import { damagedError, diskError, stopIfInterrupted, unsafeError } from './failures.js'
import { addSnapshot, findSnapshot, type Snapshot } from './library.js'
import { MANIFEST_FILE, type Manifest, parseManifest, partsOf, type SavedStore, SMALL_FILE_BYTES } from './manifest.js'
import { checkNewName, isSnapshotName } from './names.js'
import { checkPart, READ_BYTES, unpackStore, writePart } from './parts.js'
import { Meter, type Watch } from './progress.js'

interface Entry {
  header: Header
  content: AsyncIterable<Buffer>
}

/**
 * Adds an exported snapshot to the library, after reading all of it. It keeps its name unless `name` is given.
 * It never counts as automatic, so it is neither pruned nor what `undo` restores.
 */
export async function importSnapshot(
  library: string,
  file: string,
  options: Watch & { name?: string } = {},
): Promise<Snapshot> {
  const entries = entriesOf(file, options.signal)
  try {
    const manifest = await readManifest(entries, file)
    const name = options.name ?? manifest.name
    checkNewName(library, name)
    const parts = partsOf(manifest)
    const sizes = [...parts.map(({ bytes }) => bytes), ...manifest.stores.map(({ unpackedBytes }) => unpackedBytes)]
    const meter = new Meter(options, sum(sizes))
    return await addSnapshot(library, async (folder) => {
      for (const part of parts) {
        const content = await nextFile(entries, file, part.file, part.bytes)
        checkPart(file, part, await writePart(folder, part.file, meter.count(content)))
      }
      if (!(await entries.next()).done) throw damagedError(file, `It holds a file that ${MANIFEST_FILE} does not list.`)
      for (const store of manifest.stores) await checkStore(meter.count(unpackStore(folder, store, file)), store, file)
      return { ...manifest, name, automatic: false, importedAt: new Date().toISOString() }
    })
  } finally {
    await entries.return(undefined)
  }
}

async function readManifest(entries: AsyncGenerator<Entry>, file: string): Promise<Manifest> {
  const content = await buffer(
    await nextFile(entries, file, MANIFEST_FILE, SMALL_FILE_BYTES).catch((error: unknown) => {
      throw error instanceof SitectlError && error.code === 'SnapshotDamaged' ? notSnapshotError(file) : error
    }),
  )
  // Parsed first, because a newer format may be checked in another way.
  const manifest = parseManifest(content, file)
  const checksum = await buffer(await nextFile(entries, file, CHECKSUM_FILE, SMALL_FILE_BYTES))
  if (!checksum.equals(checksumLine(content))) throw damagedError(file, `${MANIFEST_FILE} does not match its checksum.`)
  if (!isSnapshotName(manifest.name)) throw damagedError(file, 'Its name is not valid.')
  // Its text gets printed, and control characters would be commands to the terminal.
  JSON.stringify(manifest, (key, value: unknown) => {
    if (!/\p{Cc}/u.test(typeof value === 'string' ? key + value : key)) return value
    throw unsafeError(file, `${MANIFEST_FILE} holds control characters.`)
  })
  return manifest
}

/** The files come in a fixed order, so no name in the archive is ever used as a path. */
async function nextFile(
  entries: AsyncGenerator<Entry>,
  file: string,
  name: string,
  maxBytes: number,
): Promise<AsyncIterable<Buffer>> {
  const next = await entries.next()
  if (next.done || next.value.header.name !== name || next.value.header.type !== 'file') {
    throw damagedError(file, `${name} is missing.`)
  }
  if (next.value.header.size > maxBytes) throw damagedError(file, `${name} is too large.`)
  return next.value.content
}

async function checkStore(chunks: AsyncIterable<Buffer>, store: SavedStore, file: string): Promise<void> {
  const problemOf = entryRules()
  const tar = new TarCheck(
    (reason) => damagedError(file, `${store.file}: ${reason}`),
    (header) => {
      const problem = problemOf(header)
      const shown = (): string => header.name.slice(0, 200).replace(/\p{Cc}/gu, '?')
      if (problem) throw unsafeError(file, `In ${store.name}, "${shown()}" ${problem}.`)
    },
  )
  for await (const chunk of chunks) await tar.write(chunk)
  await tar.end()
  if (tar.entries === 0) throw damagedError(file, `${store.file} is empty.`)
}

async function* entriesOf(file: string, signal: AbortSignal | undefined): AsyncGenerator<Entry> {
  const tar = extract()
  // A removed site has no checkout to export from, so its snapshot's folder is taken as it is.
  const input: Readable = existsSync(join(file, MANIFEST_FILE))
    ? Readable.from(packSnapshot(findSnapshot(dirname(file), basename(file)), { signal }))
    : createReadStream(file, { highWaterMark: READ_BYTES, signal })
  input.on('error', (error) => tar.destroy(error)).pipe(tar as unknown as NodeJS.WritableStream)
  async function* explained<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    try {
      yield* items
    } catch (error) {
      stopIfInterrupted(signal)
      throw input.errored ? diskError('read', file, input.errored) : damagedError(file, messageOf(error))
    }
  }
  try {
    for await (const entry of explained(tar)) {
      yield { header: entry.header, content: explained(entry as AsyncIterable<Buffer>) }
    }
  } finally {
    input.destroy()
  }
}

function notSnapshotError(file: string): SitectlError {
  return new SitectlError(`${file} is not an exported snapshot.`, {
    code: 'NotSnapshot',
    advice: [
      'Import the file that sitectl snapshot export wrote. If it was compressed afterwards, uncompress it first.',
    ],
  })
}
