import { randomBytes } from 'node:crypto'
import { chmodSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isGitPlaceholder, isWithin } from '../../lib/files.js'
import { fileDigest } from '../../lib/fingerprint.js'
import type { ArtifactKind, WriteContext } from './kind.js'

const SECRET_BYTES = 20

export type SecretPlace = Pick<WriteContext, 'dir' | 'mounted' | 'declared'>

export const randomSecret: ArtifactKind = {
  isSecret: () => true,

  writeLast: ({ file }, context, write) => write(randomBytes(SECRET_BYTES).toString('hex'), guardSecret(file, context)),

  credentials: ({ path, file, fault }) => [
    { path, generated: true, fingerprint: fault ? undefined : fileDigest(file) },
  ],
}

/**
 * No other user of the host may read a secret, yet a container with another UID should. So its folder guards it, if
 * that has no other use. Returns the mode for the file.
 */
export function guardSecret(file: string, place: SecretPlace): number {
  const folder = dirname(file)
  if (isOnlyForArtifacts(folder, place)) chmodSync(folder, 0o700)
  return folder !== place.dir && (statSync(folder).mode & 0o077) === 0 ? 0o644 : 0o600
}

function isOnlyForArtifacts(folder: string, { dir, mounted, declared }: SecretPlace): boolean {
  if ([dir, ...mounted].includes(realpathSync.native(folder))) return false
  const isGenerated = (name: string): boolean => declared.some((file) => isWithin(join(folder, name), file))
  return readdirSync(folder).every((name) => isGitPlaceholder(name) || isGenerated(name))
}
