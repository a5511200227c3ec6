import { chmodSync, statSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  after,
  built,
  definition,
  dockerfile,
  freePort,
  idle,
  listenOnLoopback,
  PGDATA,
  script,
} from '../support/stacks.js'

const withSubnet = (subnet) => ({ ipam: { config: [{ subnet }] } })

test('all that is certain to fail is named at once, before the build', async ({ sandbox }) => {
  const { name } = sandbox
  const { server, port } = await listenOnLoopback()
  sandbox.onEnd(() => server.close())
  await sandbox.docker('create', '--name', `${name}-web-1`, 'busybox')
  const site = sandbox.site({
    'sitectl.yaml': definition({ fixed_ports: true }),
    'app/Dockerfile': dockerfile(),
    'compose.yaml': {
      services: {
        app: built({ build: { context: 'app', secrets: ['npm'] }, volumes: ['one:/one', 'two:/two'] }),
        web: idle({ ports: [`127.0.0.1:${port}:80`], networks: ['default', 'edge', 'wide'] }),
        tool: idle({ image: `${name}-tool`, pull_policy: 'never', configs: ['settings'], secrets: ['token'] }),
      },
      volumes: { one: { external: true, name: `${name}-one` }, two: { external: true, name: `${name}-two` } },
      networks: {
        default: withSubnet('10.231.4.0/24'),
        wide: withSubnet('10.231.0.0/16'),
        edge: { external: true, name: `${name}-edge` },
      },
      secrets: { npm: { file: 'npmrc' }, token: { file: 'token' } },
      configs: { settings: { file: 'settings' } },
    },
  })
  const [dry, real] = [await site.failure('compose reconcile --dry-run'), await site.failure('compose up')]
  expect(real.details).toEqual([
    'app: npmrc is missing, and its build needs it as a secret',
    `The external volume ${name}-one does not exist.`,
    `The external volume ${name}-two does not exist.`,
    `The external network ${name}-edge does not exist.`,
    `tool: the image ${name}-tool is missing, and its pull_policy is never`,
    'tool: settings is missing, and must exist to be mounted',
    `web: port ${port} is taken by another program`,
    `web: the name ${name}-web-1 is taken by another container`,
    `The subnet 10.231.0.0/16 of ${name}_wide overlaps 10.231.4.0/24 of the network ${name}_default of the project ${name}.`,
    'tool: token is missing, and must exist to be mounted',
  ])
  expect(real.advice).toEqual(
    expect.arrayContaining([`docker volume create ${name}-two`, `docker network create ${name}-edge`]),
  )
  expect([dry.code, dry.details, dry.advice]).toEqual(['PreflightFailed', real.details, real.advice])
  expect(await sandbox.list('image')).toEqual([])
})

test("neither the site's own containers nor what its commands make raise an alarm", async ({ sandbox }) => {
  const edge = `${sandbox.name}-edge`
  const service = idle({ ports: [`127.0.0.1:${await freePort()}:80`], container_name: `${sandbox.name}-fixed` })
  const networks = { default: { external: true, name: edge } }
  const site = sandbox.site({
    'sitectl.yaml': definition({ docker_compose_up: [`docker network create ${edge}`, 'docker compose up -d'] }),
    'compose.yaml': { services: { old: service }, networks },
  })
  await site.up()
  site.write({ 'sitectl.yaml': definition(), 'compose.yaml': { services: { renamed: service }, networks } })
  expect((await site.up()).kinds).toEqual(['orphans', 'up'])
  await site.ok('compose reconcile --force --dry-run')
  await site.ok('compose reconcile --reset-init --dry-run')
})

test('an edited subnet is applied, or refused with a way that applies it', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const files = (subnet) => ({
    'compose.yaml': { services: { app: idle() }, networks: { default: withSubnet(subnet) } },
  })
  const site = sandbox.site({ 'sitectl.yaml': definition(), ...files('10.232.1.0/24') })
  await site.up()
  site.write(files('10.232.2.0/24'))
  const { error } = JSON.parse((await site.run('compose up --json')).stdout)
  if (error) {
    expect(error.advice.join()).toContain(`sitectl stop && docker network rm ${sandbox.name}_default`)
    await site.ok('compose stop')
    await sandbox.docker('network', 'rm', `${sandbox.name}_default`)
    await site.up()
  }
  expect(await site.exec('app', 'hostname -i')).toMatch(/^10\.232\.2\./)
})

test('a failed start names CRLF in a copied script, and its service', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'app/Dockerfile': 'FROM busybox\nCOPY bin/start /entry\nENTRYPOINT ["/entry"]\n',
    'app/bin/start': '#!/bin/sh\r\nexec sleep 3600\r\n',
    'app/unused.sh': 'true\r\n',
    'compose.yaml': { services: { app: { build: 'app' } } },
  })
  const { service, error } = JSON.parse((await site.run('compose up --json')).stdout)
  expect([service, error.details.filter((line) => line.includes('CRLF'))]).toEqual([
    'app',
    ['The script app/bin/start has CRLF line ends, which keep it from running.'],
  ])
})

test('a failed start names a mounted CRLF script, a missing file and an unreadable secret', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'src/tools/deep/run.sh': '#!/bin/sh\r\ntrue\r\n',
    'src/other.sh': 'true\r\n',
    token: 'private',
    'compose.yaml': {
      services: {
        app: script('/src/tools/deep/run.sh', {
          user: '4321:4321',
          volumes: ['./src:/src', './certs/site.pem:/etc/site.pem', './conf.d:/etc/conf.d'],
          secrets: ['token'],
        }),
      },
      secrets: { token: { file: 'token' } },
    },
  })
  chmodSync(site.path('token'), 0o600)
  const { details } = await site.failure('compose up')
  expect(details.filter((line) => /^(The|Its) /.test(line))).toEqual([
    'The mounted file certs/site.pem is missing: an empty folder is in its place.',
    'The script src/tools/deep/run.sh has CRLF line ends, which keep it from running.',
    ...(process.platform === 'linux'
      ? [expect.stringMatching(/^Its user cannot read the secret token .*mode 600/)]
      : []),
  ])

  site.remove('certs/site.pem')
  site.write({ 'certs/site.pem': 'certificate' })
  await site.spawn('docker', ['compose', 'start'])
  expect((await site.failure('healthcheck')).advice.join()).toContain('sitectl compose up -d --force-recreate app')
})

test('only a failed start gives the line that lets a service exit', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ one_shots: ['seed'] }),
    'compose.yaml': { services: { seed: script('true'), buckets: script('true') } },
  })
  expect((await site.failure('compose up')).advice[0]).toBe(
    'If buckets is meant to exit, change this line of the definition in sitectl.yaml: one_shots: [seed, buckets]',
  )
  expect((await site.run('status')).stdout).not.toContain('one_shots')
})

test('what init commands may make is checked once they have run, before the build', async ({ sandbox }) => {
  const [made, other] = [`${sandbox.name}-made`, `${sandbox.name}-other`]
  const site = sandbox.site({
    'sitectl.yaml': definition({ docker_compose_init: [`docker volume create ${made}`] }),
    'app/Dockerfile': dockerfile(),
    'compose.yaml': {
      services: { app: built({ volumes: [`${made}:/made`, `${other}:/other`] }) },
      volumes: { [made]: { external: true }, [other]: { external: true } },
    },
  })
  await site.ok('compose reconcile --dry-run')
  expect((await site.failure('compose up')).message).toBe(
    `The site cannot start. The external volume ${other} does not exist.`,
  )
  expect(await sandbox.list('image')).toEqual([])
})

test('a missing mounted file is named until it is there, unless a service writes it first', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': {
      services: {
        maker: script('echo made > /out/made.conf', { volumes: ['./out:/out'] }),
        app: idle({
          volumes: ['./certs/site.pem:/etc/site.pem', './out/made.conf:/etc/made.conf'],
          ...after('maker', 'service_completed_successfully'),
        }),
      },
    },
  })
  const named = async (command) => (await site.ok(command)).stderr.match(/The file \S+ is missing/g)
  expect(await named('compose up')).toEqual(['The file certs/site.pem is missing'])
  expect(statSync(site.path('certs/site.pem')).uid).toBe(process.getuid())
  expect(await site.exec('app', 'cat /etc/made.conf')).toBe('made')
  expect(await named('compose reconcile --force --dry-run')).toEqual(['The file certs/site.pem is missing'])
})

test("a failed start names a database's changed password", async ({ sandbox }) => {
  const check = `test -e ${PGDATA}/first || echo $$DB_PASSWORD > ${PGDATA}/first; grep -qx $$DB_PASSWORD ${PGDATA}/first`
  const files = (DB_PASSWORD) => ({
    'compose.yaml': {
      services: {
        db: script(`${check} && exec sleep 3600; echo Access denied; exit 1`, {
          environment: { DB_PASSWORD },
          volumes: [`data:${PGDATA}`],
        }),
      },
      volumes: { data: {} },
    },
  })
  const site = sandbox.site({ 'sitectl.yaml': definition(), ...files('apricot') })
  await site.up()
  site.write(files('banana'))
  const { service, details } = await site.failure('compose up')
  expect([service, details.join()]).toEqual([
    'db',
    expect.stringContaining('DB_PASSWORD has changed since the data of db was made'),
  ])
})

test('a file with dollar signs in its name is not called missing', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    a$$b: 'text',
    'compose.yaml': { services: { app: idle({ secrets: ['token'] }) }, secrets: { token: { file: 'a$$$$b' } } },
  })
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['up'])
})
