import { lstatSync, mkdirSync, realpathSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { mountedHostPaths } from '../../compose/model.js'
import type { ComposeProject } from '../../compose/project.js'
import { SitectlError } from '../../lib/errors.js'
import { fileError, isEmptyFolder, isWithin, realPathIfPresent, statIfPresent } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { trackedFiles } from '../../lib/git.js'
import { abridge } from '../../lib/text.js'
import { loadAllProfiles } from '../identity/identify.js'
import { isMounted } from './copy.js'
import { completedContent, contentWith, keepingOwnLines } from './env-copy.js'
import type { Artifact, ArtifactUses, Write, WriteContext } from './kind.js'
import { kindOf } from './kinds.js'
import { guardSecret, type SecretPlace } from './random-secret.js'

/** Throws for what init could never fix, before it has changed anything. */
export function checkWritable(dir: string, artifacts: Artifact[]): void {
  for (const artifact of artifacts.filter(({ fault, update }) => fault || update)) {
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

export async function writeLast(artifacts: Artifact[], context: WriteContext): Promise<void> {
  for (const artifact of artifacts)
    await change(artifact.file, () => kindOf(artifact).writeLast?.(artifact, context, writerFor(artifact)))
}

/** Throws unless a new secret in these env files would stay in this checkout, and out of git. */
export async function checkCanHoldSecrets(dir: string, artifacts: Artifact[]): Promise<void> {
  for (const { path, file, update } of artifacts) {
    if (update?.kind !== 'keys' || update.blank.length === 0) continue
    const real = realPathIfPresent(file) ?? file
    const isInside = isWithin(dir, real)
    if (isInside && (await trackedFiles([real])).length === 0) continue
    const keys = abridge(update.blank)
    const problem = isInside ? 'git tracks that file' : `that file is a link to ${real}, outside the checkout`
    throw new SitectlError(`sitectl will not generate ${keys} in ${path}, since ${problem}.`, {
      code: 'ArtifactObstructed',
      advice: [
        `Set ${keys} there yourself.`,
        isInside
          ? 'Or commit the file as an example under another name, and give that as copy_from.'
          : 'Or replace the link with a file.',
      ],
    })
  }
}

/** Adds the keys that these env files lack. Returns the new fingerprint of each that the user has not edited. */
export function completeEnvFiles(artifacts: Artifact[], context: WriteContext): Record<string, string> {
  const copies = artifacts.flatMap((artifact) => {
    if (artifact.update?.kind !== 'keys') return []
    const { blank, gained } = artifact.update
    const content = completedContent(artifact, context.dir, gained)
    const getsPrivate = blank.length > 0 && !isMounted(artifact, context)
    return Object.entries(rewriteEnvFile(artifact, context, content, getsPrivate))
  })
  return Object.fromEntries(copies)
}

/** Sets keys from a snapshot. An env file that is gone is copied first. Returns what `completeEnvFiles` does. */
export async function restoreEnvKeys(
  artifact: Artifact,
  values: Record<string, string>,
  context: WriteContext,
): Promise<Record<string, string>> {
  const faulty = artifact.fault ? [artifact] : []
  makeRoom(context.dir, faulty)
  const copies = { ...context.copies, ...writeFirst(faulty, context) }
  await writeLast(faulty, context)
  const content = contentWith(artifact, context.dir, values)
  return rewriteEnvFile(
    { ...artifact, fault: undefined },
    { ...context, copies },
    content,
    !isMounted(artifact, context),
  )
}

/** Puts back secrets from a snapshot. One that exists keeps its mode. */
export function writeSecretFiles(files: { file: string; content: Buffer }[], place: SecretPlace): void {
  for (const { file, content } of files) {
    change(file, () => {
      mkdirSync(dirname(file), { recursive: true })
      if (statIfPresent(file)?.isDirectory()) rmdirSync(file)
      const existing = lstatSync(file, { throwIfNoEntry: false })
      const mode = existing?.isFile() ? existing.mode & 0o777 : guardSecret(file, place)
      writerFor({ file })(keepingOwnLines(file, content), mode)
    })
  }
}

/** The real paths in the checkout that any service mounts. An init service is often in a profile. */
export async function mountedPaths(project: ComposeProject): Promise<string[]> {
  return mountedHostPaths(await loadAllProfiles(project)).flatMap((path) =>
    isWithin(project.dir, path) || isWithin(path, project.dir) ? (realPathIfPresent(path) ?? []) : [],
  )
}

/** A link stays a link, and the mode stays unless the file `getsPrivate`. */
function rewriteEnvFile(
  artifact: Artifact,
  uses: ArtifactUses,
  content: Buffer,
  getsPrivate: boolean,
): Record<string, string> {
  const wasEdited = kindOf(artifact).isEdited?.(artifact, uses)
  change(artifact.file, () => {
    const file = realpathSync.native(artifact.file)
    writerFor({ file })(keepingOwnLines(file, content), statSync(file).mode & (getsPrivate ? 0o700 : 0o777))
  })
  return wasEdited ? {} : { [artifact.path]: digest(content) }
}

function writerFor({ file }: Pick<Artifact, 'file'>): Write {
  return (content, mode) =>
    change(file, () => {
      // Writing through a symlink could leave the checkout.
      if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(file)
      // Given no owner, the library would keep the old file's.
      const chown = { uid: Number(process.getuid?.()), gid: Number(process.getgid?.()) }
      writeFileAtomic.sync(file, content, { mode, chown })
    })
}

function change<T>(path: string, operation: () => T): T {
  try {
    return operation()
  } catch (error) {
    throw error instanceof SitectlError ? error : fileError('write', path, error)
  }
}
