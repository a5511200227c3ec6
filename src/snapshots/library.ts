import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { chmod, mkdir, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { sum } from '../lib/lists.js'
import { damagedError, diskError } from './failures.js'
import { formatManifest, MANIFEST_FILE, type Manifest, parseManifest, partsOf } from './manifest.js'
import { checkName, checkNewName, isSnapshotName } from './names.js'
import { clearLeftovers, discard, partialName } from './partial.js'
import { flush, writePart } from './parts.js'

// A library is a folder with one site's snapshots, each in a folder of its name.

const AUTOMATIC_KEPT = 3

export interface Snapshot extends Manifest {
  folder: string
  /** Its size on disk. */
  bytes: number
}

export interface Listing {
  /** Newest first. */
  snapshots: Snapshot[]
  /** Damaged, or made by a newer sitectl. They can be deleted by name, and are never pruned. */
  unreadable: { name: string; error: SitectlError }[]
}

export function listSnapshots(library: string): Listing {
  const listing: Listing = { snapshots: [], unreadable: [] }
  const entries = unlessMissing(library, (path) => readdirSync(path, { withFileTypes: true })) ?? []
  for (const { name } of entries.filter((entry) => entry.isDirectory() && isSnapshotName(entry.name))) {
    try {
      listing.snapshots.push(findSnapshot(library, name))
    } catch (error) {
      if (!(error instanceof SitectlError)) throw error
      listing.unreadable.push({ name, error })
    }
  }
  listing.snapshots.sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt))
  return listing
}

/** Throws if there is none of that name, or its manifest cannot be read. */
export function findSnapshot(library: string, name: string): Snapshot {
  const folder = existingFolder(library, name)
  const content = unlessMissing(join(folder, MANIFEST_FILE), (path) => readFileSync(path))
  if (!content) throw damagedError(folder, `${MANIFEST_FILE} is missing.`)
  const manifest = parseManifest(content, folder)
  return { ...manifest, name, folder, bytes: sum(partsOf(manifest).map(({ bytes }) => bytes)) }
}

export async function deleteSnapshot(library: string, name: string): Promise<void> {
  const folder = existingFolder(library, name)
  // Renamed first, so that a half-deleted snapshot is never listed.
  const hidden = join(library, partialName())
  try {
    await rename(folder, hidden)
    setKept(library, name, false)
    await rm(hidden, { recursive: true })
  } catch (error) {
    throw diskError('delete', folder, error)
  }
  await clearLeftovers(library)
}

/** Deletes the automatic snapshots after the newest three, except the kept ones and those in `protect`. Returns their names. */
export async function pruneSnapshots(library: string, protect: string[]): Promise<string[]> {
  const old = listSnapshots(library)
    .snapshots.filter(({ automatic }) => automatic)
    .slice(AUTOMATIC_KEPT)
    .map(({ name }) => name)
    .filter((name) => !protect.includes(name) && !existsSync(keptMark(library, name)))
  for (const name of old) await deleteSnapshot(library, name)
  return old
}

/** A kept snapshot is not pruned. */
export function setKept(library: string, name: string, kept: boolean): void {
  if (kept) writeFileSync(keptMark(library, name), '')
  else rmSync(keptMark(library, name), { force: true })
}

function keptMark(library: string, name: string): string {
  return join(library, `.kept-${name}`)
}

/** Lets `fill` write a snapshot's files into a hidden folder, which gets its name only when all is on the disk. */
export async function addSnapshot(library: string, fill: (folder: string) => Promise<Manifest>): Promise<Snapshot> {
  const partial = join(library, partialName())
  try {
    await clearLeftovers(library)
    await mkdir(partial, { recursive: true, mode: 0o700 })
    await chmod(library, 0o700)
    const manifest = await fill(partial)
    await writePart(partial, MANIFEST_FILE, [formatManifest(manifest)])
    for (const file of [...partsOf(manifest).map(({ file }) => file), MANIFEST_FILE, '.'])
      await flush(join(partial, file))
    checkNewName(library, manifest.name)
    await rename(partial, join(library, manifest.name))
    await flush(library)
    return findSnapshot(library, manifest.name)
  } catch (error) {
    await discard(partial)
    throw diskError('write', library, error)
  }
}

function existingFolder(library: string, name: string): string {
  checkName(name)
  const folder = join(library, name)
  if (existsSync(folder)) return folder
  throw new SitectlError(`There is no snapshot named ${name}.`, {
    code: 'SnapshotMissing',
    advice: ['See which there are: sitectl snapshot list'],
  })
}
