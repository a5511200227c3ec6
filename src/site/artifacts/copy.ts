import { chmodSync, readFileSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { readEnvFiles } from '../../compose/env-file.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin, statIfPresent, unlessMissing } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { soundsSecret } from '../../lib/text.js'
import type { Artifact, ArtifactKind, ArtifactUses } from './kind.js'

export const copy: ArtifactKind = {
  isSecret,
  isEdited,

  faultOf: ({ copy_from = '' }, { size }, dir) =>
    size === 0n && statIfPresent(resolve(dir, copy_from))?.size !== 0n ? 'empty' : undefined,

  check({ path, copy_from = '' }, dir) {
    if (statIfPresent(resolve(dir, copy_from))?.isFile()) return
    throw new SitectlError(`${path} is to be copied from ${copy_from}, but there is no such file in ${dir}.`, {
      code: 'ArtifactSourceMissing',
      advice: [`Restore ${copy_from}, or correct copy_from in the definition.`],
    })
  },

  writeFirst(artifact, uses, write) {
    const content = unlessMissing(sourceOf(artifact, uses), (source) => readFileSync(source)) ?? ''
    write(content, isEnvFile(artifact, uses) ? 0o600 : modeOfSource(artifact, uses))
    return digest(content)
  },

  // A container that runs as another user must be able to read an env file that it mounts.
  writeLast(artifact, context) {
    const real = realpathSync.native(artifact.file)
    if (context.mounted.some((path) => isWithin(path, real))) chmodSync(real, modeOfSource(artifact, context))
  },

  credential(artifact, uses) {
    if (!isSecret(artifact, uses)) return undefined
    const { path, file, fault } = artifact
    // An example that gains a setting locks nobody out, but one that changes a password does.
    const secretsIn = (each: string): string | undefined =>
      isEnvFile(artifact, uses)
        ? digest(
            Object.entries(readEnvFiles([each], {}))
              .filter(([name]) => soundsSecret(name))
              .sort(),
          )
        : fileDigest(each)
    const fingerprint = fault ? undefined : isEdited(artifact, uses) ? fileDigest(file) : secretsIn(file)
    return { path, fingerprint, generated: false, remade: secretsIn(sourceOf(artifact, uses)) }
  },
}

function isSecret(artifact: Artifact, uses: ArtifactUses): boolean {
  return isEnvFile(artifact, uses) || uses.databaseSecretFiles.includes(artifact.file)
}

/** The source may have changed since it was copied; the record knows what was copied then. */
function isEdited(artifact: Artifact, uses: ArtifactUses): boolean {
  if (artifact.fault) return false
  const source = fileDigest(sourceOf(artifact, uses))
  // With its source gone, even an untouched copy could not be made again.
  return source === undefined || ![uses.copies[artifact.path], source].includes(fileDigest(artifact.file))
}

export function isEnvFile({ file }: Artifact, { envFiles }: ArtifactUses): boolean {
  return envFiles.includes(file) || /\benv\b/.test(basename(file))
}

/** A copy is there to be edited, and is no less private than its source. */
function modeOfSource(artifact: Artifact, uses: ArtifactUses): number {
  return (Number(statIfPresent(sourceOf(artifact, uses))?.mode) & 0o777) | 0o600
}

function sourceOf({ copy_from = '' }: Artifact, { dir }: ArtifactUses): string {
  return resolve(dir, copy_from)
}
