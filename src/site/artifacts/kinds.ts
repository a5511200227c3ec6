import { resolve } from 'node:path'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { copy } from './copy.js'
import { hostUidMarker } from './host-uid.js'
import type { Artifact, ArtifactKind, ArtifactUses } from './kind.js'
import { madeByCommands } from './made-by-commands.js'
import { randomSecret } from './random-secret.js'

const BY_VALUE: Record<NonNullable<InitArtifact['value_from']>, ArtifactKind> = {
  HostUID: hostUidMarker,
  RandomSecret: randomSecret,
}

export function kindOf({ value_from, copy_from }: InitArtifact): ArtifactKind {
  return value_from ? BY_VALUE[value_from] : copy_from ? copy : madeByCommands
}

/** The files of the secrets that sitectl generates. */
export function generatedSecretFiles(dir: string, declared: InitArtifact[] = []): string[] {
  return declared.filter((artifact) => kindOf(artifact) === randomSecret).map(({ path }) => resolve(dir, path))
}

/** Whether it may open the site's data, and init would not make it the same again. */
export function opensData(artifact: Artifact, uses: ArtifactUses): boolean {
  const kind = kindOf(artifact)
  const { fingerprint, remade } = kind.credential?.(artifact, uses) ?? {}
  return kind.isSecret(artifact, uses) && (remade === undefined || remade !== fingerprint)
}
