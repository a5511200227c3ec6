import { basename, dirname, join } from 'node:path'
import { envKeysIn } from '../../inspect/env-keys.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { blankKey, candidateKeys, proposeKeys } from './generated-keys.js'
import { isPasswordLike, isUidMarker, keyNamesFor } from './guesses.js'
import { isCopied, isEnvFile, type Survey, type UsedFile } from './survey.js'

/** Only what can be made again is declared, since `clean` deletes what is declared. */
export function proposeArtifacts(survey: Survey): InitArtifact[] {
  return survey.files.flatMap((file): InitArtifact[] => {
    const { path, use, exists, tracked, example } = file
    const generate = isEnvFile(file) && !tracked ? keysFor(survey, file) : undefined
    if (isCopied(file)) return [{ path, copy_from: example, ...(generate && { generate }) }]
    if (generate) return [{ path, generate }]
    if (use !== 'secret' || exists || tracked) return []
    if (isUidMarker(basename(path))) return [{ path, value_from: 'HostUID' }]
    return isPassword(file) ? [{ path, value_from: 'RandomSecret' }] : []
  })
}

/** For each certificate that is missing together with its key. */
export function proposeCertificates(missing: UsedFile[]): InitArtifact[] {
  const unused = new Set(missing.map(({ path }) => path))
  return missing.flatMap(({ path }): InitArtifact[] => {
    const key_path = keyNamesFor(basename(path))
      .map((name) => join(dirname(path), name))
      .find((each) => unused.delete(each))
    return key_path ? [{ path, value_from: 'LocalCertificate', key_path }] : []
  })
}

export function isPassword({ use, path, secretName = '' }: UsedFile): boolean {
  return use === 'secret' && isPasswordLike(secretName, basename(path))
}

function keysFor(survey: Survey, file: UsedFile): InitArtifact['generate'] {
  const example = isCopied(file) ? join(survey.dir, file.example ?? '') : undefined
  // A file of the user's own, with no example, cannot be made again.
  if (!example && file.exists) return undefined
  const all = example ? envKeysIn(example) : []
  const takesVariables = file.path === survey.variablesFile
  const added = (takesVariables ? survey.wanted : [])
    .filter((name) => !all.some(({ key }) => key === name))
    .map(blankKey)
  return proposeKeys(survey, file.path, [...(example ? candidateKeys(example) : []), ...added], all)
}
