import { type BigIntStats, opendirSync, readFileSync } from 'node:fs'
import { basename, dirname, join, posix, resolve } from 'node:path'
import type { OldResult } from '../../compose/load.js'
import { backingFiles } from '../../compose/model.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin, realPathIfPresent, shortPath, statIfPresent, unlessMissing } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import type { InitArtifact } from '../../plugins/schema.js'

export type ArtifactFault = 'is missing' | 'is empty' | 'is a folder' | 'is not a folder' | 'names another user'

export interface Artifact extends InitArtifact {
  /** Absolute, as Compose names it. */
  file: string
  /** Taken from the Compose model rather than declared. */
  inferred: boolean
  fault: ArtifactFault | undefined
  /** Changes when the file is replaced. */
  stamp: string
}

export function hostUid(): string {
  return String(process.getuid?.())
}

export function observeDeclaredArtifacts(dir: string, declared: InitArtifact[]): Artifact[] {
  return declared.map((artifact) => {
    const path = posix.normalize(artifact.path)
    const file = resolve(dir, path)
    checkConfined(dir, file, path)
    const stats = statIfPresent(file)
    return { ...artifact, path, file, inferred: false, fault: faultOf(dir, artifact, stats), stamp: stampOf(stats) }
  })
}

/** File secrets and required env files. Only their absence counts: an empty one may be what the user wants. */
export function observeInferredArtifacts(dir: string, result: OldResult): Artifact[] {
  const { model } = result
  const files = model
    ? Object.values(model.services).flatMap((service) => backingFiles(model, service, 'secrets'))
    : [...result.complaint.matchAll(/env file (\/.+?) not found/g)].flatMap((match) => match[1] ?? [])
  return unique(files).map((file) => {
    const stats = statIfPresent(file)
    const path = shortPath(dir, file)
    return { path, file, inferred: true, fault: stats ? undefined : 'is missing', stamp: stampOf(stats) }
  })
}

/** "secrets/password is missing", for each artifact that has a fault. */
export function describeFaults(artifacts: Artifact[]): string[] {
  return artifacts.flatMap(({ path, fault }) => (fault ? [`${path} ${fault}`] : []))
}

export function isEmptyFolder(folder: string): boolean {
  const listing = unlessMissing(folder, opendirSync)
  const first = listing?.readSync()
  listing?.closeSync()
  return first === null
}

/** The path with its folders' symlinks resolved, as far as those folders exist. */
export function resolveParents(file: string): string {
  const parent = dirname(file)
  return join(realPathIfPresent(parent) ?? resolveParents(parent), basename(file))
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
  const file = resolve(dir, artifact.path)
  if (!stats) return 'is missing'
  if (artifact.path.endsWith('/')) {
    if (!stats.isDirectory()) return 'is not a folder'
    return isEmptyFolder(file) ? 'is empty' : undefined
  }
  if (stats.isDirectory()) return 'is a folder'
  if (stats.size === 0n) {
    const copiesEmptyFile = artifact.copy_from && statIfPresent(resolve(dir, artifact.copy_from))?.size === 0n
    return copiesEmptyFile ? undefined : 'is empty'
  }
  if (artifact.value_from !== 'HostUID') return undefined
  const content = unlessMissing(file, (path) => readFileSync(path, 'utf8'))
  return content?.trim() === hostUid() ? undefined : 'names another user'
}

function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs}` : 'missing'
}
