import { resolve } from 'node:path'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { certificateKey, localCertificate } from './certificate.js'
import { copy } from './copy.js'
import { hostUidMarker } from './host-uid.js'
import type { Artifact, ArtifactKind, ArtifactUses, Credential } from './kind.js'
import { madeByCommands } from './made-by-commands.js'
import { randomSecret } from './random-secret.js'

const BY_VALUE: Record<NonNullable<InitArtifact['value_from']>, ArtifactKind> = {
  HostUID: hostUidMarker,
  RandomSecret: randomSecret,
  LocalCertificate: localCertificate,
}

type Declared = InitArtifact & Pick<Artifact, 'keyOf'>

export function kindOf({ value_from, copy_from, generate, keyOf }: Declared): ArtifactKind {
  if (keyOf) return certificateKey
  return value_from ? BY_VALUE[value_from] : copy_from || generate ? copy : madeByCommands
}

/** One artifact for each file. A certificate's key comes before it, since it is made first. */
export function withKeyFiles(declared: InitArtifact[]): Declared[] {
  return declared.flatMap((artifact) => {
    const { path, value_from, key_path } = artifact
    return key_path ? [{ path: key_path, value_from, keyOf: path }, artifact] : [artifact]
  })
}

/** Every path that these artifacts name, a certificate's key included. */
export function artifactPaths(declared: InitArtifact[] = []): string[] {
  return declared.flatMap(({ path, key_path }) => (key_path ? [path, key_path] : [path]))
}

/** The files of the secrets that sitectl generates. */
export function generatedSecretFiles(dir: string, declared: InitArtifact[] = []): string[] {
  return withKeyFiles(declared)
    .filter((artifact) => [randomSecret, certificateKey].includes(kindOf(artifact)))
    .map(({ path }) => resolve(dir, path))
}

/** Those, and the env files with generated keys. None of them belongs in an image. */
export function filesWithGeneratedValues(dir: string, declared: InitArtifact[] = []): string[] {
  const envFiles = declared.filter(({ generate }) => generate?.length).map(({ path }) => resolve(dir, path))
  return [...generatedSecretFiles(dir, declared), ...envFiles]
}

/** Whether it may open the site's data, and init would not make it the same again. */
export function opensData(artifact: Artifact, uses: ArtifactUses): boolean {
  const kind = kindOf(artifact)
  const credentials = kind.credentials?.(artifact, uses) ?? []
  const isRemade = credentials.length > 0 && credentials.every(isMadeTheSame)
  return kind.isSecret(artifact, uses) && !isRemade
}

/** An edited copy is the user's own, and generated keys are saved without the rest of their file. */
export function isSavedWhole(artifact: Artifact, uses: ArtifactUses): boolean {
  const kind = kindOf(artifact)
  const own = kind.credentials?.(artifact, uses).find(({ key }) => !key)
  return (
    !artifact.fault && opensData(artifact, uses) && !(own && isMadeTheSame(own)) && !kind.isEdited?.(artifact, uses)
  )
}

function isMadeTheSame({ fingerprint, remade }: Credential): boolean {
  return remade !== undefined && remade === fingerprint
}
