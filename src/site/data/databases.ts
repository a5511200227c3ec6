import type { Model, Mount, Service } from '../../compose/model.js'
import { repositoryOf } from '../../docker/image-reference.js'
import { isWithin } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'

const ENGINES = 'mariadb|mysql|percona|postgres|postgresql|postgis|pgvector|timescaledb|mongo|mongodb'
const DATABASE_IMAGE = new RegExp(
  `(^|/)(${ENGINES}|mssql/server|clickhouse|couchdb|cassandra|neo4j|cockroach)(-server)?$`,
)
const DATABASE_NAME = new RegExp(`^(db|database|${ENGINES})$`)
const DATA_PATHS = [
  'var/lib/(mysql|postgresql|pgsql|clickhouse|cassandra|influxdb2?)',
  'data/(db|configdb)',
  'bitnami/(postgresql|mysql|mariadb|mongodb)',
  'var/opt/mssql',
  'opt/couchdb/data',
  'cockroach/cockroach-data',
  'home/postgres/pgdata',
  'usr/share/(elasticsearch|opensearch)/data',
]
const DATA_PATH = new RegExp(`^/(${DATA_PATHS.join('|')})(/|$)`)

export function databasesOf({ services }: Model): Map<string, Service> {
  return new Map(Object.entries(services).filter(([name, service]) => isDatabase(name, service)))
}

/** The names of the volumes in which the model's databases keep their data. */
export function databaseVolumes(model: Model): string[] {
  const mounts = Object.entries(model.services).flatMap(([name, each]) =>
    databaseMounts(name, each, each.volumes ?? []),
  )
  return unique(mounts.flatMap(({ type, source = '' }) => (type === 'volume' && model.volumes?.[source]?.name) || []))
}

/** Those of a service's mounts in which a database keeps its data. Without the service, its name and paths decide. */
export function databaseMounts(name: string, service: Service | undefined, mounts: Mount[]): Mount[] {
  if (!isDatabase(name, service ?? { volumes: mounts })) return []
  const writable = mounts.filter(({ type, read_only }) => !read_only && (type === 'volume' || type === 'bind'))
  const atDataPath = writable.filter((mount) => isAtDataPath(mount, service))
  if (atDataPath.length > 0) return atDataPath
  // A folder elsewhere is more often its settings or dumps.
  return writable.filter(({ type, target }) =>
    type === 'volume' ? !/^(\/var)?\/run\//.test(target) : target === '/data',
  )
}

export function isDataPath(path: string): boolean {
  return DATA_PATH.test(path) && !path.split('/').includes('..')
}

function isDatabase(name: string, service: Service): boolean {
  const { image = '', volumes = [], depends_on = {} } = service
  if (DATABASE_NAME.test(name) || volumes.some((mount) => isAtDataPath(mount, service))) return true
  // A client or a backup job can have a database's image, but depends on the real one.
  return (
    !Object.keys(depends_on).some((other) => DATABASE_NAME.test(other)) &&
    DATABASE_IMAGE.test(repositoryOf(image) ?? '')
  )
}

function isAtDataPath({ target, read_only }: Mount, service: Service | undefined): boolean {
  const chosen = service?.environment?.PGDATA
  return !read_only && (DATA_PATH.test(target) || (chosen ? isWithin(target, chosen) : false))
}
