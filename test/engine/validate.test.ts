import { chmodSync, cpSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, databaseSite, definition, idle, probe, SECRET } from '../support/stacks.js'

const PINNED = `busybox:1@sha256:${'a'.repeat(64)}`
const app = (more = {}) => idle({ image: PINNED, ...more })
const compose = (services, rest = {}) => ({ 'compose.yaml': { services, ...rest } })
const defined = (fields, services = { web: app() }, rest = {}) => ({
  'sitectl.yaml': definition(fields),
  ...compose(services, rest),
})
const noDaemon = (sandbox) => ({ env: { DOCKER_HOST: `unix://${sandbox.root}/none.sock` } })

async function findings(site, options) {
  const { exitCode, stdout } = await site.run('validate --json', options)
  const found = JSON.parse(stdout).findings
  expect(exitCode).toBe(found.some(({ severity }) => severity === 'error') ? 1 : 0)
  for (const { message, fix } of found) expect(message && fix).toBeTruthy()
  return found.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`.trim())
}

const withDb = (web, db = {}, more = {}, rest = {}) =>
  compose({ db: app({ ...probe(), ...db }), web: app(web), ...more }, rest)
const HEALTHY_DB = after('db', 'service_healthy')
const ROOT_FILE = { environment: { MARIADB_ROOT_PASSWORD_FILE: '/run/secrets/one' }, secrets: ['one'] }
const SECRETS = { secrets: { one: { file: 'one' }, two: { file: 'two' } } }
const JOB = { web: app(), job: app() }
const copying = (path, example) => ({
  ...defined({ init_artifacts: [{ path, copy_from: 'example' }] }, { web: app({ volumes: ['.:/app'] }) }),
  example,
})
const mounting = (text) => ({ ...compose({ web: app({ volumes: ['./init:/init', './run:/run.sh'] }) }), ...text })

// Each row: the one finding, the files that cause it, and their nearest passing neighbour.
test.for([
  [
    'error compose-invalid services.web',
    compose({ web: app({ imagee: 'x' }) }),
    compose({ web: app({ 'x-imagee': 'x' }) }),
  ],
  [
    'error compose-invalid',
    { 'compose.yaml': 'services: [' },
    { 'compose.yaml': `\ufeffservices:\r\n  web:\r\n    image: ${PINNED}\r\n` },
  ],
  [
    'error compose-invalid',
    compose({ web: app({ env_file: 'app.env' }) }),
    defined({ docker_compose_init: ['touch app.env'] }, { web: app({ env_file: 'app.env' }) }),
  ],
  ['error definition-invalid', defined({ imagess: [] }), defined({ images: [] })],
  [
    'error dependency-cycle services.a.depends_on',
    compose({ a: app(after('b')), b: app({ links: ['a'] }) }),
    compose({ a: app(after('b')), b: app() }),
  ],
  [
    'error inactive-dependency services.web.depends_on.tool',
    compose({ web: app(after('tool')), tool: app({ profiles: ['tools'] }) }),
    { ...compose({ web: app(after('tool')), tool: app({ profiles: ['tools'] }) }), '.env': 'COMPOSE_PROFILES=tools' },
  ],
  [
    'error missing-healthcheck services.web.depends_on.db',
    withDb(HEALTHY_DB, { healthcheck: { disable: true } }),
    withDb(HEALTHY_DB),
  ],
  [
    'error invalid-image services.web.image',
    compose({ web: app({ image: 'shop:${TAG}' }) }),
    compose({ web: app({ image: 'shop:${TAG:-1}' }) }),
  ],
  [
    'error unknown-service create_definitions[0].images[0].service',
    defined({ images: [{ service: 'wbe' }] }),
    defined({ images: [{ service: 'web' }] }),
  ],
  [
    'error unknown-service create_definitions[0].one_shots[0]',
    defined({ one_shots: ['job'] }),
    defined({ one_shots: ['job'] }, { web: app(), job: app({ profiles: ['x'] }) }),
  ],
  [
    'error unknown-service create_definitions[0].docker_compose_init[0]',
    defined({ docker_compose_init: ['mkdir -p x && docker compose run --rm int'] }),
    defined({
      docker_compose_init: [
        'docker compose run --rm -u root web int',
        'docker compose -f other.yaml run int',
        'echo "docker compose run int"',
      ],
    }),
  ],
  [
    'error unknown-service create_definitions[0].may_exit[0]',
    defined({ may_exit: ['job'], commands: { shell: { service: 'web', exec: 'sh' } } }),
    defined({ may_exit: ['web'], first_start: ['docker compose exec -T web seed'] }),
  ],
  [
    'error unknown-service create_definitions[0].commands.shell.service',
    defined({ commands: { shell: { service: 'wbe', exec: 'sh' } } }),
    defined({ commands: { shell: { run: 'docker compose exec web sh' } } }),
  ],
  [
    'error unknown-service create_definitions[0].first_start[0]',
    defined({ first_start: ['docker compose exec -T wbe seed'] }),
    defined({ first_start: ['./seed wbe'] }),
  ],
  [
    'error compose-invalid',
    { ...defined({}), 'sitectl.yaml': { compose_files: ['stack.yml'], ...definition() } },
    { ...defined({}), 'sitectl.yaml': { compose_files: ['compose.yaml'], ...definition() } },
  ],
  [
    'warning blank-password services.db.environment.POSTGRES_PASSWORD',
    compose({ db: app({ environment: ['POSTGRES_PASSWORD=${PASSWORD:-}'] }) }),
    compose({ db: app({ environment: ['POSTGRES_PASSWORD=', 'POSTGRES_HOST_AUTH_METHOD=trust'] }) }),
  ],
  [
    'warning incomplete-stack',
    {
      ...compose({ web: app({ environment: ['DB_HOST='], ports: ['80'] }) }),
      'more/db.yml': { services: { web: {}, db: app() } },
    },
    compose({ web: app({ environment: ['DB_HOST='] }) }),
  ],
  [
    'warning missing-dockerfile services.web.build',
    compose({ web: { build: 'app' } }),
    { ...compose({ web: { build: 'app' } }), 'app/dockerfile': '' },
  ],
  [
    'warning setup-step',
    { ...compose(JOB), 'install.sh': 'docker compose build' },
    { ...compose(JOB), 'install.sh': 'docker compose build', 'README.md': 'Run `docker compose up`.' },
  ],
  [
    'warning setup-step',
    { ...compose(JOB), run: 'docker compose exec web "$@"', 'README.md': '## Running\n\n    ./run manage migrate\n' },
    { ...compose(JOB), run: 'python "$@"', 'README.md': '## Running\n\n    ./run manage migrate\n' },
  ],
  [
    'warning missing-value',
    copying('.env', 'A_TOKEN=\n'),
    copying('.env', [...'ABCDEFGHI'].map((letter) => `${letter}_TOKEN=\n`).join('')),
  ],
  ['warning missing-value', copying('a.yml', "secret-key: '!changeme!'\n"), copying('a.yml', '# secret: changeme\n')],
  [
    'warning port-used-twice services.b.ports',
    compose({ a: app({ ports: ['80:80'] }), b: app({ ports: ['80:80'] }) }),
    compose({ a: app({ ports: ['80:80'] }), b: app({ ports: ['80:80'], profiles: ['b'] }) }),
  ],
  [
    'error unknown-volume create_definitions[0].init_volumes[0].name',
    defined({ init_volumes: [{ name: 'data' }] }),
    defined({ init_volumes: [{ name: 'data' }] }, undefined, { volumes: { data: {} } }),
  ],
  [
    'error missing-copy-source create_definitions[0].init_artifacts[0].copy_from',
    defined({ init_artifacts: [{ path: '.env', copy_from: 'sample' }] }),
    { ...defined({ init_artifacts: [{ path: '.env', copy_from: 'sample' }] }), sample: '' },
  ],
  [
    'warning up-not-detached create_definitions[0].docker_compose_up[0]',
    defined({ docker_compose_up: ['docker compose --profile x up --remove-orphans && ls -d .'] }),
    defined({
      docker_compose_up: [['docker', 'compose', 'up', '-Vd'], 'docker compose up \\\n --wait', 'sitectl compose up'],
    }),
  ],
  [
    'warning wait-with-one-shots create_definitions[0].docker_compose_up[0]',
    defined({ one_shots: ['job'], docker_compose_up: ['docker compose up -d --wait'] }, JOB),
    defined({ one_shots: ['job'], docker_compose_up: ['docker compose up --wait web', 'docker compose up job'] }, JOB),
  ],
  [
    'warning unpinned-image services.a.image',
    compose({ a: idle(), b: idle() }),
    compose({ a: idle({ image: 'localhost:5000/a:1' }) }),
  ],
  [
    'warning unpinned-image services.web.image',
    defined({}, { web: idle({ image: 'busybox:1' }) }),
    {
      ...defined({}, { web: idle({ image: 'shop', build: '.' }), worker: idle({ image: 'shop:latest' }) }),
      Dockerfile: '',
    },
  ],
  [
    'warning root-credentials services.web.environment.DB_PASSWORD',
    withDb(
      { ...HEALTHY_DB, environment: { DB_PASSWORD: 'hunter2' } },
      { environment: { MYSQL_ROOT_PASSWORD: 'hunter2' } },
    ),
    withDb(
      { ...HEALTHY_DB, environment: { DB_PASSWORD: 'another' } },
      { environment: { MYSQL_ROOT_PASSWORD: 'hunter2' } },
    ),
  ],
  [
    'warning root-credentials services.web.secrets.one',
    withDb({ ...HEALTHY_DB, secrets: ['one'] }, ROOT_FILE, {}, SECRETS),
    withDb(
      { ...after('job', 'service_completed_successfully'), secrets: ['two'] },
      ROOT_FILE,
      { job: app({ ...HEALTHY_DB, ...ROOT_FILE }) },
      SECRETS,
    ),
  ],
  [
    'warning database-not-awaited services.web.depends_on.store',
    compose({ web: app(after('store')), store: app({ image: 'postgres:17' }) }),
    compose({ web: app(after('store')), store: app({ image: 'acme/postgres-exporter:1' }) }),
  ],
  [
    'warning script-crlf services.web.volumes',
    mounting({ run: '#!/bin/sh\r\ntrue\r\n' }),
    mounting({ run: '#!/bin/sh\ntrue\n' }),
  ],
  [
    'warning script-crlf services.web.volumes',
    mounting({ 'init/1.sh': 'true\r\n' }),
    mounting({ 'init/1.sql': 'select 1;\r\n' }),
  ],
  [
    'warning swarm-only services.web.deploy.placement',
    compose({ web: app({ deploy: { placement: { constraints: ['node.role==manager'] } } }) }),
    compose({ web: app({ deploy: { replicas: 2, resources: { limits: { memory: '1g' } } } }) }),
  ],
  [
    'warning obsolete-version version',
    compose({ web: app() }, { version: '3.8' }),
    compose({ web: app() }, { 'x-version': '3.8' }),
  ],
])('with no daemon: %s (%#)', async ([expected, failing, passing], { sandbox }) => {
  expect(await findings(sandbox.site(failing, 'failing'), noDaemon(sandbox))).toEqual([expected])
  expect(await findings(sandbox.site(passing, 'passing'), noDaemon(sandbox))).toEqual([])
})

test("an image's healthcheck counts, and an image that cannot be seen is a note", { tags: 'versions' }, async ({
  sandbox,
}) => {
  const image = `${sandbox.name}-db:1`
  const site = sandbox.site({
    ...compose({ db: app({ image }), web: app(HEALTHY_DB) }),
    'db/Dockerfile': 'FROM busybox\nHEALTHCHECK CMD true\n',
  })
  const unchecked = { findings: [], notes: [expect.stringContaining('Not checked')] }
  expect(await site.json('validate')).toEqual(unchecked)
  await sandbox.docker('tag', 'busybox', image)
  expect(await findings(site)).toEqual(['error missing-healthcheck services.web.depends_on.db'])
  expect(await site.json('validate', noDaemon(sandbox))).toEqual(unchecked)
  await sandbox.docker('build', '-t', image, site.path('db'))
  expect(await site.json('validate')).toEqual({ findings: [], notes: [] })
})

test('an external volume must exist, unless the definition creates it', async ({ sandbox }) => {
  const name = `${sandbox.name}-shared`
  const stack = [{ web: app({ volumes: ['shared:/data'] }) }, { volumes: { shared: { name, external: true } } }]
  const site = sandbox.site(defined({}, ...stack))
  expect(await findings(site)).toEqual(['error missing-external volumes.shared'])
  const creating = defined({ docker_compose_init: [`docker volume create ${name}`] }, ...stack)
  expect(await findings(sandbox.site(creating, 'creating'))).toEqual([])
  await sandbox.docker('volume', 'create', name)
  expect(await findings(site)).toEqual([])
})

test('a generated secret must be ignored by git, and not tracked already', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({}, { db: app({ secrets: ['password'] }) }))
  const exposed = ['warning secret-not-ignored create_definitions[0].init_artifacts[0].path']
  expect(await findings(site)).toEqual([])
  await site.git('init')
  expect(await findings(site)).toEqual(exposed)
  site.write({ '.gitignore': 'secrets/\n' })
  expect(await findings(site)).toEqual([])
  site.write({ [SECRET.path]: 'x' })
  await site.git('add -f secrets')
  expect(await findings(site)).toEqual(exposed)
})

test("a secret is unreadable just when the container's user cannot read it", async ({ sandbox, skip }) => {
  skip(process.platform !== 'linux', 'owners are mapped')
  const image = `${sandbox.name}-app:1`
  const services = {
    fromimage: idle({ image, secrets: ['one'] }),
    other: idle({ image, user: '4321:4321', secrets: ['one'] }),
    root: idle({ image, user: '0', secrets: ['one'] }),
    shared: idle({ image, secrets: ['two'] }),
  }
  const site = sandbox.site({
    ...compose(services, SECRETS),
    one: 'x',
    two: 'x',
    'app/Dockerfile': 'FROM busybox\nUSER 1234\n',
  })
  chmodSync(site.path('one'), 0o600)
  await sandbox.docker('build', '-t', image, site.path('app'))
  await site.compose('up -d')
  const denied = []
  for (const name of Object.keys(services)) await site.exec(name, 'cat /run/secrets/*').catch(() => denied.push(name))
  expect(denied).toEqual(['fromimage', 'other'])
  expect(await findings(site)).toEqual(denied.map((name) => `warning secret-unreadable services.${name}.secrets`))
})

test('a finding points to its line in the file that has it, and shows no value', async ({ sandbox }) => {
  const site = sandbox.site({
    ...withDb(HEALTHY_DB),
    'compose.override.yaml': '# mine\nservices:\n  web:\n    environment:\n      MYSQL_ROOT_PASSWORD: hunter2\n',
    'sitectl.yaml': 'definition: b\ncreate_definitions:\n  - name: a\n  - name: b\n    one_shots: [wbe]\n',
  })
  const { all, exitCode } = await site.run('validate', { all: true })
  expect(exitCode).toBe(1)
  expect(all).toContain('error unknown-service  sitectl.yaml:5:17  create_definitions[1].one_shots[0]')
  expect(all).toContain('warning root-credentials  compose.override.yaml:5:7')
  expect(all).not.toContain('hunter2')
})

test('what init will make is no error on a fresh checkout, and a real mistake still is', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const web = app({ image: 'shop:${TAG}', environment: ['A=${A:?}'], volumes: ['${DATA:-./data}:/data'] })
  const copied = { init_artifacts: [{ path: '.env', copy_from: '.env.example' }] }
  const site = sandbox.site({
    ...defined(copied, { web: { ...web, env_file: '.env' } }),
    '.env.example': `A=1\nTAG=${PINNED.replace('busybox:', '')}`,
  })
  expect(await findings(site)).toEqual([])
  site.write(defined({ init_artifacts: [{ path: '.env' }] }, { web }))
  expect(await findings(site)).toEqual([])
  site.write(defined({ init_artifacts: [{ path: '.env' }] }, { web: app({ image: 'shop:${TAG}' }) }))
  expect(await findings(site)).toEqual([])
  site.write({ ...defined(copied, { web }), '.env.example': `TAG=${PINNED.replace('busybox:', '')}` })
  expect(await findings(site)).toEqual([expect.stringContaining('error compose-invalid services.web.environment')])
})

test.for([
  ['examples/hello', {}, ['warning unpinned-image services.db.image']],
  ['plugins/drupal-example/template', { 'sitectl.yaml': 'plugin: drupal-example' }, []],
])('%s has no other finding than what is unpinned', async ([source, files, expected], { sandbox }) => {
  const site = sandbox.site(files)
  cpSync(new URL(`../../${source}`, import.meta.url), site.dir, { recursive: true })
  expect(await findings(site, noDaemon(sandbox))).toEqual(expected)
})
