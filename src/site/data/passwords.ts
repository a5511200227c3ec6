import { basename, posix } from 'node:path'
import { backingFiles, type Model, type Service } from '../../compose/model.js'
import { shortPath } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { holdsSecret } from '../../lib/text.js'
import type { DatabasePasswords } from '../../state/database-passwords.js'
import { databaseMounts, databasesOf } from './databases.js'
import type { DataStore } from './stores.js'

// A database reads its password only when it makes its data. A later value changes nothing, and locks its clients out.

export interface ChangedPassword {
  database: string
  /** The variable or the file. */
  setting: string
}

const PASSWORD = /pass(word|wd)?(?![a-z])|pwd/i
/** A database that gets a whole env file also has the passwords of other services. */
const OWN_PASSWORD =
  /^(POSTGRES|PG|MYSQL|MARIADB|MONGO|MSSQL|SA_|CLICKHOUSE|COUCHDB|CASSANDRA|NEO4J|DB_|DATABASE_).*(PASS|PWD|AUTH)/i

/**
 * What to record before a start, and again after it. Data that does not exist yet gets today's passwords.
 * Data of which nothing is known gets them once the site `isReady` with them.
 */
export function passwordsToRecord(
  dir: string,
  model: Model,
  stores: DataStore[],
  recorded: DatabasePasswords | undefined,
  isReady: boolean,
): DatabasePasswords {
  const entries = databasesIn(dir, model).flatMap(({ store, passwords }) => {
    return !presentStore(stores, store) || (isReady && !recorded?.[store]) ? [[store, passwords]] : []
  })
  return { ...recorded, ...Object.fromEntries(entries) }
}

export function changedPasswords(dir: string, model: Model, recorded: DatabasePasswords = {}): ChangedPassword[] {
  return databasesIn(dir, model).flatMap(({ database, store, passwords }) =>
    Object.entries(passwords).flatMap(([setting, now]) =>
      (recorded[store]?.[setting] ?? now) === now ? [] : [{ database, setting }],
    ),
  )
}

/** The data of the databases that have a password variable for which `matches` holds. */
export function dataWithPassword(
  dir: string,
  model: Model,
  stores: DataStore[],
  matches: (variable: string, value: string) => boolean,
): DataStore[] {
  return databasesIn(dir, model).flatMap(({ database, store }) => {
    const variables = Object.entries(model.services[database]?.environment ?? {})
    const hasOne = variables.some(([name, value]) => isOwnPassword(name) && matches(name, value ?? ''))
    return (hasOne && presentStore(stores, store)) || []
  })
}

/** The data of the databases that read their password from this file. */
export function dataWithPasswordFile(dir: string, model: Model, stores: DataStore[], file: string): DataStore[] {
  return databasesIn(dir, model).flatMap(({ database, store }) => {
    const { environment = {}, secrets = [], volumes = [] } = model.services[database] ?? {}
    const places = [
      ...secrets.flatMap(({ source, target = source }) =>
        model.secrets?.[source]?.file === file ? [posix.resolve('/run/secrets', target)] : [],
      ),
      ...volumes.flatMap(({ source, target }) => (source === file ? [target] : [])),
    ]
    const reads = Object.entries(environment).some(
      ([name, value]) => OWN_PASSWORD.test(name) && places.includes(value ?? ''),
    )
    return (reads && presentStore(stores, store)) || []
  })
}

export function isOwnPassword(variable: string): boolean {
  return OWN_PASSWORD.test(variable) && holdsSecret(variable)
}

function presentStore(stores: DataStore[], store: string): DataStore | undefined {
  return stores.find(
    ({ kind, name, source, project, state }) =>
      state === 'present' && (kind === 'anonymous' ? `${project}/${name}` : source) === store,
  )
}

function databasesIn(
  dir: string,
  model: Model,
): { database: string; store: string; passwords: Record<string, string> }[] {
  return [...databasesOf(model)].flatMap(([database, service]) => {
    const [mount] = databaseMounts(database, service, service.volumes ?? [])
    if (!mount) return []
    const { type, source, target } = mount
    const named = source && (type === 'bind' ? shortPath(dir, source) : model.volumes?.[source]?.name)
    const store = named || `${model.name}/${database}:${target}`
    return [{ database, store, passwords: passwordsOf(dir, model, service) }]
  })
}

function passwordsOf(dir: string, model: Model, service: Service): Record<string, string> {
  const variables = Object.entries(service.environment ?? {}).filter(([name]) => holdsSecret(name))
  const files = backingFiles(model, service, 'secrets').map((file) => [shortPath(dir, file), fileDigest(file)] as const)
  return Object.fromEntries(
    [...variables, ...files].flatMap(([setting, value]) =>
      value && PASSWORD.test(basename(setting)) ? [[setting, digest([setting, value])]] : [],
    ),
  )
}
