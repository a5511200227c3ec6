import { abridge } from '../lib/text.js'
import { keyNames } from '../site/artifacts/key-names.js'
import type { Artifact, ArtifactUpdate, RenewalReason } from '../site/artifacts/kind.js'

const RENEWALS: Record<RenewalReason, string> = {
  unreadable: 'holds no certificate',
  expiry: 'has expired, or soon will',
  key: 'does not match its key',
  hosts: 'lacks one of its hosts',
  authority: "is not from this user's authority",
}

export function updateText(path: string, update: ArtifactUpdate, list: (names: string[]) => string = abridge): string {
  if (update.kind === 'renewal') return `${path} ${RENEWALS[update.reason]}`
  const { blank, gained } = update
  return [
    ...(gained.length > 0 ? [`the example of ${path} has gained ${list(gained)}`] : []),
    ...(blank.length > 0 ? [`${path} has no value for ${list(blank)}`] : []),
  ].join('; ')
}

/** What init does for an artifact. Every key is named, since the user may have to look at its value. */
export function artifactNotes(artifact: Artifact, hasCommands: boolean): string[] {
  const { path, value_from, copy_from, generate, hosts, keyOf, update } = artifact
  const naming = (keys: string[], note: (list: string) => string): string[] =>
    keys.length > 0 ? [note(keys.join(', '))] : []
  if (value_from === 'LocalCertificate' && !keyOf)
    return [`sign ${path} for ${abridge(hosts ?? ['localhost'])}; to trust it: sitectl certs`]
  if (value_from) return [value_from === 'HostUID' ? `write this user's id to ${path}` : `generate ${path}`]
  if (!copy_from && !generate) return hasCommands ? [] : [`nothing in the definition makes ${path}`]
  const isCopied = artifact.fault !== undefined
  const { blank, gained } = !isCopied && update?.kind === 'keys' ? update : { blank: keyNames(artifact), gained: [] }
  return [
    ...(isCopied && copy_from ? [`copy ${copy_from} to ${path}`] : []),
    ...naming(gained, (list) => `add ${list} from ${copy_from} to ${path}`),
    ...naming(blank, (list) => `generate ${list} in ${path}`),
  ]
}
