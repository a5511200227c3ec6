import type { Model, Service } from '../../compose/model.js'
import type { SiteCommandDefinition } from '../../plugins/command-schema.js'
import { databasesOf } from '../../site/data/databases.js'

/** Opens the first database whose client is known. The script reads the container's variables, so it holds no secret. */
export function proposeDbCommand(model: Model): SiteCommandDefinition | undefined {
  const found = [...databasesOf(model)].flatMap(([service, config]) => {
    const script = clientScript(service, config)
    return script ? [{ service, exec: ['sh', '-c', `${script} "$@"`, 'db'], description: 'Open the database' }] : []
  })
  return found.find(({ service }) => /^(db|database)$/.test(service)) ?? found[0]
}

function clientScript(
  name: string,
  { image = '', environment = {}, volumes = [], secrets = [] }: Service,
): string | undefined {
  const read = (...keys: string[]): string | undefined => {
    const key = keys.flatMap((each) => [each, `${each}_FILE`]).find((each) => environment[each] !== undefined)
    return key && (key.endsWith('_FILE') ? `"$(cat "$${key}")"` : `"$${key}"`)
  }
  const signs = [image, name, ...volumes.map(({ target }) => target), ...Object.keys(environment)]
  const [engine] = signs.flatMap(
    (sign) => /postg|pgvector|timescale|mysql|mariadb|percona|mongo/.exec(sign.toLowerCase()) ?? [],
  )
  if (engine === undefined) return undefined
  if (engine === 'mongo') {
    const [user, password] = [read('MONGO_INITDB_ROOT_USERNAME'), read('MONGO_INITDB_ROOT_PASSWORD')]
    return `exec "$(command -v mongosh || echo mongo)"${user && password ? ` -u ${user} -p ${password}` : ''}`
  }
  if (/^[pt]/.test(engine) && engine !== 'percona') {
    const database = read('POSTGRES_DB')
    return `exec psql -U ${read('POSTGRES_USER') ?? 'postgres'}${database ? ` -d ${database}` : ''}`
  }
  const both = (suffix: string): string | undefined => read(`MARIADB_${suffix}`, `MYSQL_${suffix}`)
  const secret = secrets
    .map(({ source, target = source }) => target.replace('/run/secrets/', ''))
    .find((each) => /^\w*root_password$/i.test(each))
  const root = both('ROOT_PASSWORD') ?? (secret && `"$(cat /run/secrets/${secret})"`)
  const [user, password] = root || !both('USER') ? ['root', root] : [both('USER'), both('PASSWORD')]
  const database = both('DATABASE')
  return `${password ? `MYSQL_PWD=${password} ` : ''}exec "$(command -v mariadb || echo mysql)" -u ${user}${database ? ` -D ${database}` : ''}`
}
