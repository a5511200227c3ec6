import type { BigIntStats } from 'node:fs'
import { posix, resolve } from 'node:path'
import type { ModelResult } from '../../compose/load.js'
import { backingFiles } from '../../compose/model.js'
import { SitectlError } from '../../lib/errors.js'
import { isEmptyFolder, isWithin, resolveParents, shortPath, statIfPresent } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import type { Artifact, ArtifactFault } from './kind.js'
import { kindOf, withKeyFiles } from './kinds.js'

export function observeDeclaredArtifacts(dir: string, declared: InitArtifact[]): Artifact[] {
  return withKeyFiles(declared).map((artifact) => {
    const path = posix.normalize(artifact.path)
    const file = resolve(dir, path)
    checkConfined(dir, file, path)
    const stats = statIfPresent(file)
    const fault = faultOf(dir, artifact, stats)
    const update = fault ? undefined : kindOf(artifact).updateOf?.(artifact, dir)
    return { ...artifact, path, file, inferred: false, fault, update, stamp: stampOf(stats) }
  })
}

/** File secrets and required env files. Only their absence counts: an empty one may be what the user wants. */
export function observeInferredArtifacts(dir: string, { model, complaint }: ModelResult): Artifact[] {
  const files = model
    ? Object.values(model.services).flatMap((service) => backingFiles(model, service, 'secrets'))
    : complaint.missingEnvFiles
  return unique(files).map((file) => {
    const stats = statIfPresent(file)
    const path = shortPath(dir, file)
    return { path, file, inferred: true, fault: stats ? undefined : 'missing', stamp: stampOf(stats) }
  })
}

function checkConfined(dir: string, file: string, path: string): void {
  const real = resolveParents(file)
  if (isWithin(dir, real)) return
  throw new SitectlError(`The artifact ${path} leads out of the checkout through a symlink, to ${real}.`, {
    code: 'ArtifactOutsideCheckout',
    advice: ['Replace the symlink with a folder, or take the artifact out of init_artifacts.'],
  })
}

function faultOf(dir: string, artifact: InitArtifact, stats: BigIntStats | undefined): ArtifactFault | undefined {
  if (!stats) return 'missing'
  if (artifact.path.endsWith('/')) {
    if (!stats.isDirectory()) return 'not-folder'
    return isEmptyFolder(resolve(dir, artifact.path)) ? 'empty' : undefined
  }
  if (stats.isDirectory()) return 'folder'
  const kind = kindOf(artifact)
  return kind.faultOf ? kind.faultOf(artifact, stats, dir) : stats.size === 0n ? 'empty' : undefined
}

function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs}` : 'missing'
}
