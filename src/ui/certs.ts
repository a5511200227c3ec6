import { commandText } from '../lib/text.js'
import { type Line, paint } from './output.js'

export interface AuthorityDocument {
  /** The file of its certificate. */
  authority: string
  /** SHA-256. */
  fingerprint: string
  expiresAt: string
  /** The domains and networks that it can sign for. */
  names: string[]
}

export function authorityLines({ authority, expiresAt, names }: AuthorityDocument): Line[] {
  return [
    [paint('bold', 'Authority: '), authority],
    `It is valid until ${expiresAt.slice(0, 10)}, and only for names in ${names.join(', ')}.`,
    '',
    'Trust it once, and the certificates of all your sites are accepted:',
    ...waysToTrust(commandText([authority])).flatMap(([where, how]) => ['', paint('dim', `  # ${where}`), `  ${how}`]),
  ]
}

function waysToTrust(file: string): [where: string, how: string][] {
  const system: [string, string][] =
    process.platform === 'darwin'
      ? [['macOS', `sudo security add-trusted-cert -d -r trustRoot -k /Library/Keychains/System.keychain ${file}`]]
      : [
          ['Debian and Ubuntu', `sudo cp ${file} /usr/local/share/ca-certificates/ && sudo update-ca-certificates`],
          ['Fedora and Arch', `sudo trust anchor --store ${file}`],
        ]
  return [
    ...system,
    [
      'A browser that keeps its own list',
      "Import the file as an authority, under Certificates in the browser's settings.",
    ],
    ['One request', `curl --cacert ${file} URL`],
  ]
}
