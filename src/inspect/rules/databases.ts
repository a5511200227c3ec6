import { edgesOf } from '../../compose/dependencies.js'
import type { Service } from '../../compose/model.js'
import { soundsSecret } from '../../lib/text.js'
import { databasesOf } from '../../site/data/databases.js'
import { oneShotsOf } from '../../site/health/health.js'
import type { RuleResult, Subject } from '../finding.js'

const ROOT_PASSWORD =
  /(^|[_.-])(mysql|mariadb|db|database|mongo|mongodb|mongo_initdb)[_.-]root[_.-]pass(word)?(_file)?$/i

export function rootCredentials({ site, model }: Subject): RuleResult[] {
  const databases = databasesOf(model)
  const oneShots = new Set(oneShotsOf(model, site.definition.one_shots))
  return Object.entries(model.services).flatMap(([name, service]): RuleResult[] => {
    if (databases.has(name) || oneShots.has(name)) return []
    const used = Object.keys(service.depends_on ?? {}).flatMap((each) => databases.get(each) ?? [])
    const [at] = rootCredentialsIn(service, used)
    // With no database in sight, a service that depends on nothing may be one itself.
    if (!at || (databases.size === 0 && !service.depends_on)) return []
    return [
      {
        severity: 'warning',
        rule: 'root-credentials',
        at: ['services', name, ...at],
        message: `${name} keeps running, and holds a database's root password in ${at.join('.')}.`,
        fix: `Create an account for ${name} in a one-shot service, and give ${name} only that.`,
      },
    ]
  })
}

export function databaseNotAwaited({ model }: Subject): RuleResult[] {
  const databases = databasesOf(model)
  const waitsThroughAnother = (name: string, database: string): boolean =>
    Object.keys(model.services[name]?.depends_on ?? {}).some(
      (other) => model.services[other]?.depends_on?.[database]?.condition === 'service_healthy',
    )
  return edgesOf(model)
    .filter(({ from, to, condition }) => condition === 'service_started' && databases.has(to) && !databases.has(from))
    .filter(({ from, to, via }) => !via.includes('volumes_from') && !waitsThroughAnother(from, to))
    .map(({ from, to }) => ({
      severity: 'warning',
      kind: 'style',
      rule: 'database-not-awaited',
      at: ['services', from, 'depends_on', to],
      message: `${from} starts as soon as the container of ${to} does, before the database takes connections.`,
      fix: `${databases.get(to)?.healthcheck ? 'Wait' : `Give ${to} a healthcheck, and wait`} for it with condition: service_healthy`,
    }))
}

/** Where a service gets a root password: under such a name, or as the very value or secret that its database has. */
function rootCredentialsIn({ environment = {}, secrets = [] }: Service, databases: Service[]): string[][] {
  const settings = databases.flatMap((database) =>
    Object.entries(database.environment ?? {}).flatMap(([name, value]) =>
      value && ROOT_PASSWORD.test(name) ? [{ database, value, isPath: name.endsWith('_FILE') }] : [],
    ),
  )
  const values = settings.flatMap(({ value, isPath }) => (isPath ? [] : [value]))
  const sources = settings.flatMap(({ database, value }) =>
    (database.secrets ?? []).flatMap(({ source, target = source }) =>
      value === target || value === `/run/secrets/${target}` ? [source] : [],
    ),
  )
  const isRoot = (name: string, value: string): boolean =>
    ROOT_PASSWORD.test(name) || (soundsSecret(name) && values.includes(value))
  return [
    ...Object.entries(environment).flatMap(([name, value]) =>
      value && isRoot(name, value) ? [['environment', name]] : [],
    ),
    ...secrets.flatMap(({ source }) =>
      ROOT_PASSWORD.test(source) || sources.includes(source) ? [['secrets', source]] : [],
    ),
  ]
}
