import { accessSync, constants, lstatSync, readdirSync, readFileSync, type Stats, statSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { fileError, isWithin, statIfPresent, unlessMissing } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { trackedFiles } from '../../lib/git.js'
import { type Artifact, isEmptyFolder, resolveParents } from './artifacts.js'

const STICKY = 0o1000

/** A declared artifact that exists, with what speaks against deleting it. */
export interface ArtifactFiles {
  artifact: Artifact
  /** Its path in the checkout with symlinked folders resolved, which is how git knows it. */
  realPath: string
  edited: boolean
  /** A folder with undeclared files stands where a file should be, or a file where a folder should. */
  misplaced: boolean
  /** The paths at or below it that git tracks. */
  tracked: string[]
}

export async function observeArtifactFiles(
  dir: string,
  declared: Artifact[],
  copies: Record<string, string>,
): Promise<ArtifactFiles[]> {
  const present = declared.flatMap((artifact) => {
    const stats = lstatIfPresent(artifact.file)
    return stats ? [{ artifact, stats, real: resolveParents(artifact.file) }] : []
  })
  const tracked = await trackedFiles(present.map(({ real }) => real))
  return present.map(({ artifact, stats, real }) => ({
    artifact,
    realPath: relative(dir, real),
    edited: stats.isFile() && stats.size > 0 && isEditedCopy(dir, artifact, copies[artifact.path]),
    misplaced: artifact.path.endsWith('/') ? stats.isFile() : stats.isDirectory() && !isEmptyFolder(real),
    tracked: tracked.filter((file) => isWithin(real, file)).map((file) => relative(dir, file)),
  }))
}

/** What to delete so that `path` is gone but for the `spared` paths below it. All are relative to `dir`. */
export function removalsSparing(dir: string, path: string, spared: string[]): string[] {
  const below = spared.filter((each) => isWithin(path, each))
  if (below.length === 0) return [path]
  if (below.includes(path) || !lstatIfPresent(join(dir, path))?.isDirectory()) return []
  const children = unlessMissing(join(dir, path), (folder) => readdirSync(folder)) ?? []
  return children.sort().flatMap((child) => removalsSparing(dir, join(path, child), below))
}

/** Throws unless this user can delete the path with all below it. */
export function checkRemovable(path: string): void {
  const stats = lstatIfPresent(path)
  if (!stats) return
  const uid = process.getuid?.()
  try {
    accessSync(dirname(path), constants.W_OK | constants.X_OK)
    const parent = statSync(dirname(path))
    if (parent.mode & STICKY && ![0, stats.uid, parent.uid].includes(uid ?? 0)) {
      throw Object.assign(new Error('it belongs to another user'), { code: 'EPERM' })
    }
  } catch (error) {
    throw fileError('remove', path, error)
  }
  if (!stats.isDirectory()) return
  for (const child of unlessMissing(path, (folder) => readdirSync(folder)) ?? []) checkRemovable(join(path, child))
}

/** The source may have changed since it was copied; the record knows what was copied then. */
function isEditedCopy(dir: string, { file, copy_from }: Artifact, copied: string | undefined): boolean {
  if (!copy_from) return false
  const contentOf = (path: string): string | undefined =>
    statIfPresent(path)?.isFile() ? digest(unlessMissing(path, (each) => readFileSync(each))) : undefined
  const source = contentOf(resolve(dir, copy_from))
  // With its source gone, even an untouched copy could not be made again.
  return source === undefined || ![copied, source].includes(contentOf(file))
}

function lstatIfPresent(path: string): Stats | undefined {
  return unlessMissing(path, (each) => lstatSync(each))
}
