import { randomBytes } from 'node:crypto'
import { chmodSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isGitPlaceholder, isWithin } from '../../lib/files.js'
import { fileDigest } from '../../lib/fingerprint.js'
import type { ArtifactKind, WriteContext } from './kind.js'

const SECRET_BYTES = 20

export const randomSecret: ArtifactKind = {
  isSecret: () => true,

  // No other user of the host may read it, yet a container with another UID should. So its folder guards it, if it can.
  writeLast({ file }, context, write) {
    const folder = dirname(file)
    if (isOnlyForArtifacts(folder, context)) chmodSync(folder, 0o700)
    const guardedByFolder = folder !== context.dir && (statSync(folder).mode & 0o077) === 0
    write(randomBytes(SECRET_BYTES).toString('hex'), guardedByFolder ? 0o644 : 0o600)
  },

  credential: ({ path, file, fault }) => ({ path, generated: true, fingerprint: fault ? undefined : fileDigest(file) }),
}

function isOnlyForArtifacts(folder: string, { dir, mounted, declared }: WriteContext): boolean {
  if ([dir, ...mounted].includes(realpathSync.native(folder))) return false
  const isGenerated = (name: string): boolean => declared.some((file) => isWithin(join(folder, name), file))
  return readdirSync(folder).every((name) => isGitPlaceholder(name) || isGenerated(name))
}
