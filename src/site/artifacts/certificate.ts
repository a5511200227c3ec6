import { createPrivateKey } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { SitectlError } from '../../lib/errors.js'
import { statIfPresent } from '../../lib/files.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { DEFAULT_HOSTS, isAddress } from '../../plugins/local-names.js'
import { authorityFiles, expiresSoon, isFromSitectl, newKey, readCertificate, readKey } from '../certificates/files.js'
import type { ArtifactKind, RenewalReason } from './kind.js'
import { guardSecret } from './random-secret.js'

export const localCertificate: ArtifactKind = {
  isSecret: () => false,

  updateOf(artifact, dir) {
    const reason = reasonToRenew(artifact, dir)
    return reason && { kind: 'renewal', reason }
  },

  check({ path, key_path = '' }, dir) {
    const file = resolve(dir, key_path)
    const stats = statIfPresent(file)
    if (!stats?.isFile() || stats.size === 0n || readKey(file)) return
    throw new SitectlError(`${path} cannot be made, since ${key_path} holds no key that sitectl can read.`, {
      code: 'ArtifactObstructed',
      advice: [`Move ${file} away, then try again.`],
    })
  },

  async writeLast({ key_path = '', hosts = DEFAULT_HOSTS }, { dir }, write) {
    const { issueCertificate } = await import('../certificates/issue.js')
    write(await issueCertificate(createPrivateKey(readFileSync(resolve(dir, key_path))), hosts), 0o644)
  },

  isEdited: ({ file }) => isUsersOwn(file),
}

/** It opens no data, since a new certificate goes with a new key. A renewal keeps it. */
export const certificateKey: ArtifactKind = {
  isSecret: () => false,

  writeLast: ({ file }, context, write) =>
    write(newKey().export({ type: 'pkcs8', format: 'pem' }), guardSecret(file, context)),

  isEdited: ({ keyOf = '' }, { dir }) => isUsersOwn(resolve(dir, keyOf)),
}

function reasonToRenew(
  { path, key_path = '', hosts = DEFAULT_HOSTS }: InitArtifact,
  dir: string,
): RenewalReason | undefined {
  const certificate = readCertificate(resolve(dir, path))
  if (!certificate) return 'unreadable'
  if (expiresSoon(certificate)) return 'expiry'
  const keyFile = resolve(dir, key_path)
  // A key that this user cannot read, as after a container's chown, is taken to be the right one.
  const key = readKey(keyFile)
  if (key ? !certificate.checkPrivateKey(key) : !statIfPresent(keyFile)?.size) return 'key'
  if (!isFromSitectl(certificate)) return undefined
  const names = certificate.subjectAltName?.split(', ') ?? []
  const has = (host: string): boolean =>
    isAddress(host) ? certificate.checkIP(host) !== undefined : names.includes(`DNS:${host.toLowerCase()}`)
  if (!hosts.every(has)) return 'hosts'
  const authority = readCertificate(authorityFiles().certificate)
  return authority && !expiresSoon(authority) && certificate.verify(authority.publicKey) ? undefined : 'authority'
}

function isUsersOwn(file: string): boolean {
  const certificate = readCertificate(file)
  return certificate !== undefined && !isFromSitectl(certificate)
}
