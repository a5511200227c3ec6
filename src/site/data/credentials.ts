import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { type CheckoutRecord, knowsCredentials } from '../../state/record.js'
import type { Credential } from '../artifacts/kind.js'
import { type DataStore, isGuarded } from './stores.js'

/** The data that may have been set up with the site's credentials, on whichever daemon and under whichever name. */
export function guardedData(stores: DataStore[]): DataStore[] {
  return stores.filter((store) => isGuarded(store) && store.state !== 'absent')
}

/** The credentials that are gone, and that init would make again with another value than the site has run with. */
export function lostCredentials(credentials: Credential[], record: CheckoutRecord): Credential[] {
  return credentials.filter(({ path, fingerprint, generated, remade, isPlaceholder }) => {
    if (fingerprint !== undefined)
      return Boolean(isPlaceholder) && (record.credentials?.[path] ?? fingerprint) !== fingerprint
    if (generated && remade === undefined) return !knowsCredentials(record) || record.secrets.includes(path)
    return (record.credentials?.[path] ?? remade) !== remade
  })
}

/** Whether --reset-init deletes this store. */
export function isResettable(
  { kind, declared, database, external, state, project }: DataStore,
  name: string | undefined,
): boolean {
  return state === 'present' && project === name && !external && (declared || (kind === 'anonymous' && database))
}

/** `ways` has the command that gets a file back or shows a key's value, by its path. */
export function secretLostError(
  lost: Credential[],
  data: DataStore[],
  name: string | undefined,
  ways: Map<string, string>,
): SitectlError {
  const paths = lost.map(credentialLabel).join(', ')
  const what = lost.every(({ generated }) => generated) ? 'The generated secret' : 'The file'
  const others = lost.filter(({ path }) => !ways.has(path)).map(credentialLabel)
  const wayBack = ({ path, key }: Credential): string =>
    key
      ? `Set ${key.name} in ${key.file} to the value that this shows: ${ways.get(path)}`
      : `Get ${path} back, from the checkout's root: ${ways.get(path)}`
  const copies = lost.flatMap(({ key }) => (key?.example ? [copyExampleAdvice(key.example, key.file)] : []))
  return new SitectlError(`${what} ${paths} is gone, but data that was set up with it survives.`, {
    code: 'SecretLost',
    details: data.map(storeLabel),
    advice: [
      ...unique(copies),
      ...lost.filter(({ path }) => ways.has(path)).map(wayBack),
      ...(others.length > 0 ? [`Restore ${others.join(', ')} from a backup.`] : []),
      ...waysForward(data, name),
    ],
  })
}

/** For keys and files that the definition has gained, and that a database with older data would take for its password. */
export function passwordUnknownError(keys: Credential[], data: DataStore[], name: string | undefined): SitectlError {
  const labels = keys.map(credentialLabel).join(', ')
  return new SitectlError(`There is no value for ${labels}, and a new one would not open the database's data.`, {
    code: 'SecretLost',
    details: data.map(storeLabel),
    advice: [`Set ${labels} to the password that the data was set up with.`, ...waysForward(data, name)],
  })
}

/** `show` is the command that prints the password. */
export function passwordOnlyInContainerError(
  file: string,
  show: string,
  data: DataStore[],
  name: string | undefined,
): SitectlError {
  return new SitectlError(`The file ${file} is gone, and its example lacks the password that the database runs with.`, {
    code: 'SecretLost',
    details: data.map(storeLabel),
    advice: [
      `Restore ${file}, or make it from its example with the password that this shows: ${show}`,
      ...waysForward(data, name),
    ],
  })
}

export function copyExampleAdvice(example: string, file: string): string {
  return `Make ${file} again: (umask 77 && ${commandText(['cp', example, file])})`
}

function waysForward(data: DataStore[], name: string | undefined): string[] {
  const staying = data.filter((store) => store.inUse && !isResettable(store, name))
  return [
    'Or keep the data and generate a new value, which you then set in the service: sitectl up --new-secrets',
    staying.length > 0
      ? `Or start afresh: stop the site, delete the ${staying.map(storeLabel).join(' and the ')} yourself, and run: sitectl up --reset-init`
      : 'Or delete the data and start afresh: sitectl up --reset-init',
  ]
}

function credentialLabel({ path, key }: Credential): string {
  return key ? `${key.name} in ${key.file}` : path
}

export function storeLabel({
  kind,
  name,
  source,
  state,
}: Pick<DataStore, 'kind' | 'name' | 'source' | 'state'>): string {
  const label = kind === 'folder' ? `folder ${source}` : `volume ${kind === 'anonymous' ? name : source}`
  return state === 'elsewhere' ? `${label} on another Docker daemon` : label
}
