import { chmodSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { assignmentsIn, hasOnlyReturns, isEditable } from '../../compose/env-file.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin, readBytesOrEmpty, statIfPresent } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { soundsSecret } from '../../lib/text.js'
import { invalidFile } from '../../lib/text-file.js'
import { findLoneReturn } from '../../lib/yaml-typos.js'
import { copyDigest, exampleOf, firstContent, keepingOwnLines, readCopy } from './env-copy.js'
import { blankKeys, keyCredentials } from './generated-keys.js'
import { keyNames } from './key-names.js'
import type { Artifact, ArtifactKind, ArtifactUses, WriteContext } from './kind.js'

/** No larger file holds only a checkout's own name and ports. */
const SMALL_FILE = 16n * 1024n

export const copy: ArtifactKind = {
  isSecret,
  isEdited,

  faultOf({ path, copy_from }, { size }, dir) {
    const isEmpty = size === 0n || (size < SMALL_FILE && copyDigest(resolve(dir, path)) === digest(''))
    return isEmpty && copy_from && statIfPresent(resolve(dir, copy_from))?.size !== 0n ? 'empty' : undefined
  },

  updateOf(artifact, dir) {
    if (!artifact.generate) return undefined
    const content = readBytesOrEmpty(resolve(dir, artifact.path))
    const blank = isEditable(content) ? blankKeys(artifact, content) : []
    return blank.length > 0 ? { kind: 'keys', blank, gained: [] } : undefined
  },

  check({ path, copy_from, fault, generate }, dir) {
    if (!fault || !copy_from) return
    const source = resolve(dir, copy_from)
    if (!statIfPresent(source)?.isFile()) {
      throw new SitectlError(`${path} is to be copied from ${copy_from}, but there is no such file in ${dir}.`, {
        code: 'ArtifactSourceMissing',
        advice: [`Restore ${copy_from}, or correct copy_from in the definition.`],
      })
    }
    if (!generate) return
    const example = readBytesOrEmpty(source)
    const typo = hasOnlyReturns(example) && findLoneReturn(example.toString())
    if (typo) throw invalidFile(`${source}:1: ${typo.problem}`, typo.advice)
  },

  writeFirst(artifact, uses, write) {
    const content = firstContent(artifact, uses.dir)
    write(keepingOwnLines(artifact.file, content), isEnvFile(artifact, uses) ? 0o600 : modeOfSource(artifact, uses))
    return digest(content)
  },

  writeLast(artifact, context) {
    if (isMounted(artifact, context)) chmodSync(artifact.file, modeOfSource(artifact, context))
  },

  credentials(artifact, uses) {
    if (!isSecret(artifact, uses)) return []
    const { path, file, fault } = artifact
    const source = sourceOf(artifact, uses)
    // An example that gains a setting locks nobody out, but one that changes a password does.
    const secretsIn = (each: string): string | undefined =>
      isEnvFile(artifact, uses)
        ? digest(
            assignedValues(artifact, readCopy(each))
              .filter(([name]) => soundsSecret(name) && !keyNames(artifact).includes(name))
              .sort(),
          )
        : fileDigest(each)
    const fingerprint = fault ? undefined : isEdited(artifact, uses) ? copyDigest(file) : secretsIn(file)
    return [
      { path, fingerprint, generated: false, remade: secretsIn(source) },
      ...keyCredentials(artifact, exampleOf(artifact, uses.dir)),
    ]
  },
}

/** A container that runs as another user must be able to read an env file that it mounts. */
export function isMounted({ file }: Artifact, { mounted }: Pick<WriteContext, 'mounted'>): boolean {
  return mounted.some((path) => isWithin(path, realpathSync.native(file)))
}

/** The generated keys count as blank, so that a value which is built on one is the same in every copy. */
function assignedValues(artifact: Artifact, content: Buffer): [string, string][] {
  const blanks = Object.fromEntries(keyNames(artifact).map((key) => [key, '']))
  const assigned = assignmentsIn(content, blanks).filter(({ value }) => value !== undefined)
  return [...new Map(assigned.map(({ key, value = '' }) => [key, value]))]
}

function isSecret(artifact: Artifact, uses: ArtifactUses): boolean {
  return isEnvFile(artifact, uses) || uses.databaseSecretFiles.includes(artifact.file)
}

/** The source may have changed since it was copied; the record knows what was copied then. */
function isEdited(artifact: Artifact, uses: ArtifactUses): boolean {
  if (artifact.fault) return false
  const source = artifact.copy_from ? fileDigest(sourceOf(artifact, uses)) : digest('')
  // With its source gone, even an untouched copy could not be made again.
  return source === undefined || ![uses.copies[artifact.path], source].includes(copyDigest(artifact.file))
}

export function isEnvFile({ file, generate }: Artifact, { envFiles }: Pick<ArtifactUses, 'envFiles'>): boolean {
  return generate !== undefined || envFiles.includes(file) || /\benv\b/.test(basename(file))
}

/** A copy is there to be edited, and is no less private than its source. */
function modeOfSource(artifact: Artifact, uses: ArtifactUses): number {
  return artifact.copy_from ? (Number(statIfPresent(sourceOf(artifact, uses))?.mode) & 0o777) | 0o600 : 0o644
}

function sourceOf({ copy_from = '' }: Artifact, { dir }: ArtifactUses): string {
  return resolve(dir, copy_from)
}
