import { lstatSync, mkdirSync, rmdirSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { loadProject } from '../../compose/load.js'
import { hostMounts } from '../../compose/model.js'
import type { ComposeProject } from '../../compose/project.js'
import { SitectlError } from '../../lib/errors.js'
import { fileError, isWithin, realPathIfPresent, statIfPresent } from '../../lib/files.js'
import { bestModel } from '../identity/identify.js'
import type { Artifact, ArtifactUses, Write, WriteContext } from './kind.js'
import { kindOf } from './kinds.js'
import { isEmptyFolder } from './observe.js'
import { guardSecret, type SecretPlace } from './random-secret.js'

/** Throws for what init could never fix, before it has changed anything. */
export function checkWritable(dir: string, faulty: Artifact[]): void {
  for (const artifact of faulty) {
    const { path, file, fault } = artifact
    if (fault === 'not-folder' || (fault === 'folder' && !isEmptyFolder(file))) {
      const problem = fault === 'folder' ? 'is a folder' : 'is not a folder'
      throw new SitectlError(`The artifact ${path} ${problem}, and sitectl will not delete what stands in its place.`, {
        code: 'ArtifactObstructed',
        advice: [`Move ${file} away, then try again.`],
      })
    }
    kindOf(artifact).check?.(artifact, dir)
  }
}

/** Makes parent folders as the host user, and removes the empty folders that Docker leaves in a file's place. */
export function makeRoom(dir: string, faulty: Artifact[]): void {
  for (const { file, fault } of faulty.filter((each) => isWithin(dir, each.file))) {
    change(file, () => (fault === 'folder' ? rmdirSync(file) : mkdirSync(dirname(file), { recursive: true })))
  }
}

/** Writes what the model may need. Returns the fingerprint of each copy. */
export function writeFirst(faulty: Artifact[], uses: ArtifactUses): Record<string, string> {
  const copies = faulty.flatMap((artifact) => {
    const fingerprint = change(artifact.file, () => kindOf(artifact).writeFirst?.(artifact, uses, writerFor(artifact)))
    return fingerprint ? [[artifact.path, fingerprint]] : []
  })
  return Object.fromEntries(copies)
}

export function writeLast(faulty: Artifact[], context: WriteContext): void {
  for (const artifact of faulty)
    change(artifact.file, () => kindOf(artifact).writeLast?.(artifact, context, writerFor(artifact)))
}

/** Puts back secrets from a snapshot. One that exists keeps its mode. */
export function writeSecretFiles(files: { file: string; content: Buffer }[], place: SecretPlace): void {
  for (const { file, content } of files) {
    change(file, () => {
      mkdirSync(dirname(file), { recursive: true })
      if (statIfPresent(file)?.isDirectory()) rmdirSync(file)
      const existing = lstatSync(file, { throwIfNoEntry: false })
      writerFor({ file })(content, existing?.isFile() ? existing.mode & 0o777 : guardSecret(file, place))
    })
  }
}

/** The real paths in the checkout that any service mounts. An init service is often in a profile. */
export async function mountedPaths(project: ComposeProject): Promise<string[]> {
  const model =
    project.files.loaded.length > 0 ? bestModel(await loadProject(project, { allProfiles: true })) : undefined
  return Object.values(model?.services ?? {})
    .flatMap((service) => (model ? hostMounts(model, service) : []))
    .flatMap(({ path }) =>
      isWithin(project.dir, path) || isWithin(path, project.dir) ? (realPathIfPresent(path) ?? []) : [],
    )
}

function writerFor({ file }: Pick<Artifact, 'file'>): Write {
  return (content, mode) => {
    // Writing through a symlink could leave the checkout.
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(file)
    // Given no owner, the library would keep the old file's.
    const chown = { uid: Number(process.getuid?.()), gid: Number(process.getgid?.()) }
    writeFileAtomic.sync(file, content, { mode, chown })
  }
}

function change<T>(path: string, operation: () => T): T {
  try {
    return operation()
  } catch (error) {
    throw error instanceof SitectlError ? error : fileError('write', path, error)
  }
}
