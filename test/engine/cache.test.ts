import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, built, databaseSite, definition, dockerfile, idle, script } from '../support/stacks.js'

const DAY = 24 * 60 * 60 * 1000

async function startedSite(sandbox) {
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: 'cert' }], docker_compose_init: ['echo x > cert'] }),
    'compose.yaml': {
      include: ['more.yaml'],
      services: { app: built({ environment: ['A=${A}', 'B=${B:-}'], env_file: 'app.env', volumes: ['data:/data'] }) },
      volumes: { data: {} },
    },
    'more.yaml': { services: { more: idle({ environment: ['V=1'] }), extra: idle({ profiles: ['extra'] }) } },
    'app/Dockerfile': dockerfile(sandbox.name),
    'app.env': 'C=1\n',
    '.env': 'A=1\n',
  })
  await site.up()
  return site
}

function cacheFile(sandbox) {
  const folder = join(sandbox.state.cache, 'reconcile')
  return join(folder, readdirSync(folder)[0])
}

const write = (files) => (site) => site.write(files)
const compose = (args) => (site) => site.compose(args)

const CHANGES = [
  ['a deleted artifact', (site) => site.remove('cert'), 'init up', 'cert is missing'],
  ['an emptied artifact', write({ cert: '' }), 'init up', 'cert is empty'],
  ['a deleted volume', compose('down -v'), 'init up', '_data is missing'],
  ['a deleted image', compose('down --rmi local'), 'build up', 'of app is missing'],
  ['a deleted container', compose('rm -sf more'), 'up', 'more: no container'],
  ['a stopped container', compose('stop -t 30 more'), 'up', 'more: stopped'],
  ['a paused container', compose('pause more'), 'up', 'more: paused'],
  ['an edited .env', write({ '.env': 'A=2\n' }), 'up', 'the configuration of app changed'],
  ['an edited env_file', write({ 'app.env': 'C=2\n' }), 'up', 'the configuration of app changed'],
  [
    'an edited included file',
    write({ 'more.yaml': { services: { more: idle(), extra: idle({ profiles: ['extra'] }) } } }),
    'up',
    'the configuration of more changed',
  ],
  ['a new override file', write({ 'compose.override.yml': 'services: {}\n' }), 'up', 'the override file changed'],
  [
    'an edited Dockerfile',
    write({ 'app/Dockerfile': dockerfile('two') }),
    'build up',
    'the Dockerfile or build section of app changed',
  ],
  [
    'a changed shell variable',
    (site) => Object.assign(site.sandbox.env, { B: 'b' }),
    'up',
    'the configuration of app changed',
  ],
  [
    'a new profile',
    (site) => Object.assign(site.sandbox.env, { COMPOSE_PROFILES: 'extra' }),
    'up',
    'extra: no container',
  ],
  [
    'a disconnected container',
    ({ sandbox }) => sandbox.docker('network', 'disconnect', `${sandbox.name}_default`, `${sandbox.name}-more-1`),
    'up',
    'more: cut off from a network',
  ],
  [
    'a network removed from under stopped containers',
    (site) => site.compose('stop').then(() => site.sandbox.docker('network', 'rm', `${site.sandbox.name}_default`)),
    'up',
    'app, extra, more: cut off from a network',
  ],
  ['an edited definition', write({ 'sitectl.yaml': definition() }), 'up', 'the definition changed'],
]

// One site takes all the changes in turn, since starting a site costs more than a change.
test('a hit never hides a change', async ({ sandbox }) => {
  const site = await startedSite(sandbox)
  for (const [label, change, kinds, cause] of CHANGES) {
    await change(site)
    const run = await site.up()
    expect(run, label).toMatchObject({ cache: 'miss', kinds: kinds.split(' '), causes: expect.stringContaining(cause) })
    expect(run.conditions.at(-1).status, label).toBe('True')
    expect((await site.up()).cache, label).toBe('hit')
  }
})

test('a hit runs no command, and survives what changes nothing', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({ docker_compose_up: ['echo up >> log', 'docker compose up -d'] }))
  await site.up()
  site.write({
    'compose.yaml': `# a comment\n${site.read('compose.yaml')}`,
    'sitectl.yaml': `# another\n${site.read('sitectl.yaml')}`,
  })
  await site.compose('run -d db sleep 100')
  expect(await site.up({ env: { UNRELATED: '1' } })).toMatchObject({ cache: 'hit', steps: [] })
  expect(site.read('log')).toBe('up\n')
})

test('a variable that only an up command reads still counts', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({ docker_compose_up: ['echo "$MODE" > mode', 'docker compose up -d'] }))
  await site.up({ env: { MODE: 'a' } })
  expect((await site.up({ env: { MODE: 'b' } })).causes).toBe('a shell variable changed')
  expect(site.read('mode')).toBe('b\n')
})

test('an entry lasts seven days', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  await site.up()
  const age = (days) => {
    const entry = JSON.parse(readFileSync(cacheFile(sandbox), 'utf8'))
    writeFileSync(cacheFile(sandbox), JSON.stringify({ ...entry, markedAt: Date.now() - days * DAY }))
  }
  age(6.9)
  expect((await site.up()).cache).toBe('hit')
  age(7.1)
  expect(await site.up()).toMatchObject({ kinds: ['up'], causes: 'the last run was more than 7 days ago' })
})

test('a failed run is not marked, though the services are healthy', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({ docker_compose_up: ['docker compose up -d', 'test ! -e broken'] }))
  await site.up()
  site.write({ broken: '' })
  expect((await site.failure('compose reconcile --force')).code).toBe('CommandFailed')
  expect((await site.failure('compose up')).code).toBe('CommandFailed')
})

test('a one-shot reruns when a file that it mounts changes', async ({ sandbox }) => {
  const services = {
    job: script('cat /in/seed >> /data/seeded', { volumes: ['./in:/in:ro', 'data:/data'] }),
    app: idle(after('job', 'service_completed_successfully')),
  }
  const site = sandbox.site({ ...databaseSite({}, services), 'in/seed': 'a' })
  await site.up()
  expect((await site.up()).cache).toBe('hit')
  site.write({ 'in/seed': 'b' })
  expect((await site.up()).causes).toBe('job: in/seed changed after it ran')
  expect(await site.exec('db', 'cat /data/seeded')).toBe('ab')
})

test('a damaged or unwritable cache costs time and nothing else', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  await site.up()
  writeFileSync(cacheFile(sandbox), '{"version":1,"key"')
  expect((await site.up()).kinds).toEqual(['up'])

  const file = cacheFile(sandbox)
  rmSync(file)
  mkdirSync(join(file, 'in-the-way'), { recursive: true })
  expect((await site.up()).kinds).toEqual(['up'])

  rmSync(sandbox.state.cache, { recursive: true })
  writeFileSync(sandbox.state.cache, 'a file where the folder should be')
  expect((await site.up()).kinds).toEqual(['up'])
})

test('inline configs and secrets are applied, though Compose overlooks them', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const files = (content, password) => ({
    'compose.yaml': {
      services: {
        app: script('grep -q good /conf && sleep 3600', { configs: ['conf'], secrets: ['password'] }),
        other: idle(),
      },
      configs: { conf: { content } },
      secrets: { password: { environment: 'PASSWORD' } },
    },
    '.env': `PASSWORD=${password}\n`,
  })
  const site = sandbox.site({ 'sitectl.yaml': definition(), ...files('bad', 'one') })
  await site.failure('compose up')
  site.write(files('good', 'one'))
  await site.up()

  site.write(files('good', 'two'))
  expect((await site.up()).causes).toBe('app: an inline secret or config changed')
  expect(await site.exec('app', 'cat /conf /run/secrets/password')).toBe('goodtwo')
  expect((await site.up()).cache).toBe('hit')
})
