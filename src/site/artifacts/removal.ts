import { accessSync, constants, existsSync, lstatSync, readdirSync, type Stats, statSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import {
  fileError,
  GIT_PLACEHOLDERS,
  isEmptyFolder,
  isWithin,
  realPathIfPresent,
  resolveParents,
  unlessMissing,
} from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import type { Artifact, ArtifactUses } from './kind.js'
import { kindOf, opensData } from './kinds.js'

const STICKY = 0o1000

/** A declared artifact that exists, with what speaks against deleting it. */
export interface ArtifactFiles {
  artifact: Artifact
  /** Its path in the checkout with symlinked folders resolved, which is how git knows it. */
  realPath: string
  edited: boolean
  /** It may open the site's data, and init would not make it the same again. */
  opensData: boolean
  /** A folder with undeclared files stands where a file should be, or a file where a folder should. */
  misplaced: boolean
  /** The paths at or below it that git tracks. */
  tracked: string[]
}

export async function observeArtifactFiles(declared: Artifact[], uses: ArtifactUses): Promise<ArtifactFiles[]> {
  const { dir } = uses
  const present = declared.flatMap((artifact) => {
    const stats = lstatIfPresent(artifact.file)
    return stats ? [{ artifact, stats, real: resolveParents(artifact.file) }] : []
  })
  const tracked = await trackedFiles(present.map(({ real }) => real))
  return present.map(({ artifact, stats, real }) => ({
    artifact,
    realPath: relative(dir, real),
    edited: stats.isFile() && kindOf(artifact).isEdited?.(artifact, uses) === true,
    opensData: opensData(artifact, uses),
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

function lstatIfPresent(path: string): Stats | undefined {
  return unlessMissing(path, (each) => lstatSync(each))
}

/** What to delete to be rid of a data folder's data. Nothing where the folder leads out of the checkout. */
export function dataFolderRemovals(dir: string, folder: string): string[] {
  const real = realPathIfPresent(join(dir, folder))
  if (real === undefined || real === dir || !isWithin(dir, real)) return []
  const path = relative(dir, real)
  const placeholders = GIT_PLACEHOLDERS.map((name) => join(path, name)).filter((file) => existsSync(join(dir, file)))
  return removalsSparing(dir, path, placeholders)
}
