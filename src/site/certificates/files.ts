import { createPrivateKey, generateKeyPairSync, type KeyObject, X509Certificate } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { stateFolders } from '../../lib/user-folders.js'

// Certificates and keys as Node handles them. A repeat up needs no more than this.

export const DAY_MS = 24 * 60 * 60 * 1000
export const ORGANIZATION = 'sitectl'
const RENEWAL_DAYS = 30

export function authorityFiles(): { folder: string; certificate: string; key: string } {
  const folder = resolve(stateFolders().data, 'authority')
  return { folder, certificate: join(folder, 'sitectl-authority.crt'), key: join(folder, 'authority.key') }
}

export function readCertificate(file: string): X509Certificate | undefined {
  return parseFile(file, (content) => new X509Certificate(content))
}

export function readKey(file: string): KeyObject | undefined {
  return parseFile(file, createPrivateKey)
}

export function newKey(): KeyObject {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey
}

export function expiresSoon({ validTo }: X509Certificate): boolean {
  return Date.parse(validTo) < Date.now() + RENEWAL_DAYS * DAY_MS
}

/** Whether the authority of any user's sitectl signed it. */
export function isFromSitectl({ issuer = '' }: X509Certificate): boolean {
  return issuer.split('\n').includes(`O=${ORGANIZATION}`)
}

function parseFile<T>(file: string, parse: (content: Buffer) => T): T | undefined {
  try {
    return statSync(file).isFile() ? parse(readFileSync(file)) : undefined
  } catch {
    return undefined
  }
}
