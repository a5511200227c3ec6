// @peculiar/x509 needs this to be loaded first.
import 'reflect-metadata'
import { createPublicKey, type KeyObject, randomBytes, webcrypto, X509Certificate } from 'node:crypto'
import { existsSync, mkdirSync } from 'node:fs'
import { AsnConvert } from '@peculiar/asn1-schema'
import {
  GeneralName,
  GeneralSubtree,
  GeneralSubtrees,
  id_ce_nameConstraints,
  NameConstraints,
} from '@peculiar/asn1-x509'
import * as x509 from '@peculiar/x509'
import writeFileAtomic from 'write-file-atomic'
import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import { isAddress, LOCAL_DOMAINS, LOCAL_NETWORKS } from '../../plugins/local-names.js'
import { changeData } from '../../state/folders.js'
import { withLock } from '../../state/lock.js'
import { authorityFiles, DAY_MS, expiresSoon, newKey, ORGANIZATION, readCertificate, readKey } from './files.js'

const AUTHORITY_DAYS = 3650
/** Apple's systems refuse a certificate that lasts much longer, even from a private authority. */
const CERTIFICATE_DAYS = 397
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }

export interface Authority {
  certificate: X509Certificate
  key: KeyObject
}

/** A server's certificate for this key and these hosts, as PEM. */
export async function issueCertificate(key: KeyObject, hosts: string[]): Promise<string> {
  const authority = await ensureAuthority()
  const issuer = new x509.X509Certificate(authority.certificate.toString())
  const names = unique(hosts.map((host) => host.toLowerCase())).map(
    (value): x509.JsonGeneralName => ({ type: isAddress(value) ? 'ip' : 'dns', value }),
  )
  return sign(authority.key, key, CERTIFICATE_DAYS, {
    subject: `O=${ORGANIZATION}, CN=sitectl local site`,
    issuer: issuer.subjectName,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.SubjectAlternativeNameExtension(names),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  })
}

/** This user's authority. It is made on first use, and again when it is about to expire. */
export function ensureAuthority(): Promise<Authority> {
  const files = authorityFiles()
  return withLock({ subject: 'authority' }, async () => {
    const [certificate, key] = [readCertificate(files.certificate), readKey(files.key)]
    if (!existsSync(files.certificate)) return makeAuthority(newKey())
    if (certificate && key && certificate.checkPrivateKey(key))
      return expiresSoon(certificate) ? makeAuthority(key) : { certificate, key }
    // The user may have trusted it, and may have a backup.
    throw new SitectlError(`The certificate authority in ${files.folder} is damaged, or cannot be read.`, {
      code: 'AuthorityDamaged',
      advice: ['Delete that folder, then make a new authority and trust it: sitectl certs'],
    })
  })
}

async function makeAuthority(key: KeyObject): Promise<Authority> {
  // Browsers confuse two authorities of one name.
  const name = `O=${ORGANIZATION}, CN=sitectl local authority ${randomBytes(4).toString('hex')}`
  const pem = await sign(key, key, AUTHORITY_DAYS, {
    subject: name,
    issuer: name,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      onlyLocalNames(),
    ],
  })
  const files = authorityFiles()
  changeData(() => {
    mkdirSync(files.folder, { recursive: true, mode: 0o700 })
    // The certificate comes last, so that an interrupted run leaves no half of an authority.
    writeFileAtomic.sync(files.key, key.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 })
    writeFileAtomic.sync(files.certificate, pem, { mode: 0o644 })
  })
  return { certificate: new X509Certificate(pem), key }
}

/** With these, whoever gets the authority's key still cannot pose as a site on the internet. */
function onlyLocalNames(): x509.Extension {
  const names = [
    ...LOCAL_DOMAINS.map((dNSName) => ({ dNSName })),
    ...LOCAL_NETWORKS.map((iPAddress) => ({ iPAddress })),
  ]
  const permittedSubtrees = new GeneralSubtrees(
    names.map((name) => new GeneralSubtree({ base: new GeneralName(name) })),
  )
  return new x509.Extension(
    id_ce_nameConstraints,
    true,
    AsnConvert.serialize(new NameConstraints({ permittedSubtrees })),
  )
}

async function sign(
  signer: KeyObject,
  key: KeyObject,
  days: number,
  fields: { subject: string; issuer: string | x509.Name; extensions: x509.Extension[] },
): Promise<string> {
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'pem' }).toString())
  const signingKey = await webcrypto.subtle.importKey('jwk', signer.export({ format: 'jwk' }), ALGORITHM, false, [
    'sign',
  ])
  const certificate = await x509.X509CertificateGenerator.create({
    ...fields,
    // The clock of Docker's virtual machine may be behind.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + (days - 1) * DAY_MS),
    publicKey,
    signingKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...fields.extensions,
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  })
  return `${certificate.toString('pem')}\n`
}
