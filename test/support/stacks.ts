import { createServer } from 'node:net'
import { inject } from 'vitest'

/** A service that runs until it is stopped, and stops at once. */
export function idle(more = {}) {
  return { image: 'busybox', init: true, stop_grace_period: '0s', command: ['sleep', '3600'], ...more }
}

/** A service that runs a shell script. */
export function script(text, more = {}) {
  return idle({ command: ['sh', '-c', text], ...more })
}

export function probe(test = 'true', more = {}) {
  // Each probe starts a process in the container, for as long as the test lasts.
  const healthcheck = { test, interval: test === 'true' ? '1s' : '300ms', timeout: '20s', retries: 2, ...more }
  // During the start period, newer engines probe only every 5 s. Older ones refuse the setting.
  if (healthcheck.start_period && Number(inject('apiVersion')) >= 1.44)
    healthcheck.start_interval ??= healthcheck.interval
  return { healthcheck }
}

export function after(service, condition = 'service_started') {
  return { depends_on: { [service]: { condition } } }
}

/** A service built from ./app, and a Dockerfile for it that leaves `text` in /built. */
export function built(more = {}) {
  return { ...idle({ build: 'app', ...more }), image: more.image }
}

export function dockerfile(text = 'one') {
  return `FROM busybox\nRUN echo ${text} > /built\n`
}

export function definition(fields = {}) {
  return { create_definitions: [{ name: 'default', ...fields }] }
}

export const SECRET = { path: 'secrets/password', value_from: 'RandomSecret' }

/** The files of a site with a generated secret and a database that keeps /data in a volume. */
export function databaseSite(fields = {}, services = {}) {
  return {
    'sitectl.yaml': definition({ init_artifacts: [SECRET], ...fields }),
    'compose.yaml': {
      services: { db: idle({ volumes: ['data:/data'], secrets: ['password'] }), ...services },
      volumes: { data: {} },
      secrets: { password: { file: SECRET.path } },
    },
  }
}

export function listenOnLoopback(server = createServer()) {
  return new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve({ server, port: server.address().port })))
}

export async function freePort() {
  const { server, port } = await listenOnLoopback()
  await new Promise((resolve) => server.close(resolve))
  return port
}

export const PGDATA = '/var/lib/postgresql/data'

/** A database that copies its password into its store on the first start, so that a lock-out shows as a difference. */
export function lockingDatabase(store, more = {}) {
  const start = `test -e ${PGDATA}/password || cp /run/secrets/password ${PGDATA}/; exec sleep 3600`
  return script(start, { volumes: [store ? `${store}:${PGDATA}` : PGDATA], secrets: ['password'], ...more })
}

/** A site with such a database. `store` is "data" for a named volume, a path for a folder, or "" for an anonymous volume. */
export function lockingSite(store, fields = {}, services = {}) {
  return databaseSite(fields, { db: lockingDatabase(store), ...services })
}

/** Starts the site and writes a row. */
export async function startWithRow(site, options) {
  await site.up(options)
  await site.exec('db', `echo precious > ${PGDATA}/row`)
  return site
}

/** The row, if the database has it and opens with today's password. */
export function readRow(site) {
  return site.exec('db', `cmp -s /run/secrets/password ${PGDATA}/password && cat ${PGDATA}/row || echo none`)
}
