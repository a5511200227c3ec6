import { cpSync, renameSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  freePort,
  idle,
  lockingDatabase,
  lockingSite,
  PGDATA,
  readRow,
  SECRET,
  startWithRow,
} from '../support/stacks.js'

const running = async (sandbox) =>
  (await sandbox.docker('ps', '--format', '{{.Names}}', '--filter', `name=${sandbox.name}`)).split('\n').sort()

async function committed(site) {
  for (const args of ['init -q', 'add .', 'commit -qm first']) await site.git(args)
  return site
}

function moved(site, path) {
  const { sandbox } = site
  sandbox.site({}, path)
  renameSync(site.dir, `${sandbox.root}/${path}`)
  return sandbox.site({}, path)
}

test("no command in a second clone changes or enters the first one's containers", async ({ sandbox }) => {
  const files = lockingSite('data', {}, { web: idle() })
  const first = await startWithRow(sandbox.site(files, `a/${sandbox.name}`))
  const ids = await first.compose('ps -q')
  const second = sandbox.site(files, `b/${sandbox.name}`)
  const unmanaged = sandbox.site({ 'compose.yaml': { services: { other: idle() } } }, `c/${sandbox.name}`)
  const attempts = [
    ...['up -d web', 'down -v', 'exec -T db true', 'stop', '--profile x run web true'].map((args) => [second, args]),
    [unmanaged, 'up'],
  ]
  for (const [site, args] of attempts) {
    const { exitCode, stderr } = await site.run(`compose ${args}`)
    expect([exitCode, stderr], args).toEqual([1, expect.stringContaining(`another checkout: ${first.dir}`)])
  }
  await second.ok(`compose -p ${sandbox.name} exec -T db true`)
  await second.ok(`compose -f ${first.path('compose.yaml')} exec -T db true`)
  expect([await first.compose('ps -q'), (await first.up()).cache]).toEqual([ids, 'hit'])

  // Plain Compose cannot be stopped from taking the containers, but the data stays the first one's.
  files['compose.yaml'].services.db.environment = ['CLONE=2']
  second.write({ ...files, [SECRET.path]: 'another' })
  await second.compose('up -d')
  expect((await second.failure('compose clean --yes')).code).toBe('ProjectNameTaken')
  expect((await first.up()).causes).toContain('db: started from another checkout')
  expect(await readRow(first)).toBe('precious')
})

test.for(['data', './pgdata', ''])(
  'a renamed folder keeps its project and its data in "%s"',
  async (store, { sandbox }) => {
    const old = await startWithRow(await committed(sandbox.site({ ...lockingSite(store), '.gitignore': 'pgdata\n' })))
    const site = moved(old, `${sandbox.name}-new`)
    expect((await site.ok('compose ps -q')).stdout).not.toBe('')
    expect(await site.up()).toMatchObject({ project: { name: sandbox.name }, kinds: ['up'] })
    expect([await running(sandbox), await readRow(site)]).toEqual([[`${sandbox.name}-db-1`], 'precious'])
    expect([(await site.up()).cache, (await site.git('status --porcelain')).stdout]).toEqual(['hit', ''])

    await site.git(['clone', '-q', site.dir, old.dir])
    expect((await old.reconcile('--dry-run')).causes).toContain(`belongs to ${site.dir}`)
  },
)

test.for(['data', './pgdata'])(
  'after a move, nothing starts a container on the old paths of "%s"',
  async (store, { sandbox }) => {
    const old = await startWithRow(sandbox.site(lockingSite(store)))
    const site = moved(old, `${sandbox.name}-new`)
    expect((await site.run('restart')).stderr).toContain(`still mount files in ${old.dir}`)
    expect((await site.failure(['fork', `${old.dir}-copy`])).code).toBe('SiteMoved')
    expect((await site.ok('snapshot save moved')).stderr).toContain('cannot start again as it was')
    expect((await site.run('start')).stderr).toContain(`still mount files in ${old.dir}`)
    expect([await running(sandbox), old.has('.')]).toEqual([[''], false])
    await site.ok('snapshot restore moved --yes')
    expect([await readRow(site), old.has('.')]).toEqual(['precious', false])
  },
)

test('where git tracks the override file and .env, the name goes through the environment', async ({ sandbox }) => {
  const files = { ...lockingSite('data'), 'compose.override.yml': 'services: {}\n', '.env': '' }
  const site = moved(await startWithRow(await committed(sandbox.site(files))), `${sandbox.name}-new`)
  expect((await site.ok('compose up')).stderr).toContain('No untracked file can hold COMPOSE_PROJECT_NAME')
  expect((await site.ok('compose exec -T db cat /var/lib/postgresql/data/row')).stdout).toBe('precious')
  expect([(await site.up()).cache, (await site.git('status --porcelain')).stdout]).toEqual(['hit', ''])
})

test('a move to another disk is known by its history, and an unrelated folder inherits nothing', async ({
  sandbox,
}) => {
  const old = await startWithRow(await committed(sandbox.site(lockingSite('data'), `a/${sandbox.name}`)))
  const site = sandbox.site({}, `b/${sandbox.name}-new`)
  cpSync(old.dir, site.dir, { recursive: true })
  old.remove('.')
  const unrelated = sandbox.site(lockingSite('data'), `c/${sandbox.name}`)
  expect((await unrelated.failure('compose up')).message).toContain(`no longer there: ${old.dir}`)
  await site.up()
  expect(await readRow(site)).toBe('precious')

  const secret = site.read(SECRET.path)
  site.remove('.')
  expect((await unrelated.failure('compose reconcile --adopt')).code).toBe('SecretLost')
  unrelated.write({ [SECRET.path]: secret })
  await unrelated.reconcile('--adopt')
  expect(await readRow(unrelated)).toBe('precious')
})

test('a clone or copy does not take the place of a checkout that has moved out of sight', async ({ sandbox }) => {
  const old = await startWithRow(await committed(sandbox.site(lockingSite('data'), `a/${sandbox.name}`)))
  const copy = sandbox.site({}, `b/${sandbox.name}-copy`)
  cpSync(old.dir, copy.dir, { recursive: true })
  const site = moved(old, `c/${sandbox.name}`)
  await site.git(['clone', '-q', site.dir, old.dir])
  await copy.ok('compose clean --yes')
  expect((await old.failure('compose clean --yes')).code).toBe('ProjectNameTaken')
  await site.up()
  expect(await readRow(site)).toBe('precious')
})

test('another name stops the former project first, also for an up that is passed through', async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('./pgdata')))
  site.write({ '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}-2\n` })
  expect((await site.up()).kinds).toEqual(['stop', 'up'])
  expect([await running(sandbox), await readRow(site)]).toEqual([[`${sandbox.name}-2-db-1`], 'precious'])
  site.remove('.env')
  await site.ok('compose up -d db')
  expect(await running(sandbox)).toEqual([`${sandbox.name}-db-1`])
})

test('what plain Compose left is adopted with a line, but not while it still runs from an old path', async ({
  sandbox,
}) => {
  const files = lockingSite(`./${sandbox.name}-data`, {}, { web: idle({ volumes: ['data:/data'] }) })
  const old = sandbox.site({ ...files, [SECRET.path]: 'mine' })
  await old.compose('up -d')
  await old.exec('db', 'touch /var/lib/postgresql/data/row')
  const site = moved(old, `${sandbox.name}-new`)
  expect((await site.failure('compose up')).code).toBe('StoreInUse')
  site.write({ '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}\n` })
  expect((await site.ok('compose up')).stderr).toContain(`Adopting the existing data in ${sandbox.name}_data.`)
})

test("two projects never share a database's volume, and teardown keeps what another site uses", async ({ sandbox }) => {
  const filesFor = (data) => {
    const files = lockingSite(
      'data',
      { init_volumes: [{ name: 'data' }] },
      { web: idle({ volumes: ['cache:/cache'] }) },
    )
    files['compose.yaml'].volumes = { data: { name: data }, cache: { name: `${sandbox.name}-cache` } }
    return files
  }
  const first = await startWithRow(sandbox.site(filesFor(`${sandbox.name}-data`)))
  await first.compose('down')
  const second = sandbox.site(filesFor(`${sandbox.name}-data`), `${sandbox.name}-2`)
  expect((await second.run('compose up -d db')).stderr).toContain(`belongs to another checkout: ${first.dir}`)
  expect((await second.run('compose down -v')).stderr).toContain('belongs to another checkout')
  await second.ok('compose clean --yes')
  expect(await sandbox.list('volume')).toContain(`${sandbox.name}-data`)

  // Another site, and not a copy, so the cache is shared on purpose.
  second.write({ 'compose.yaml': `${second.read('compose.yaml')}# another\n` })
  expect((await second.up()).steps[0].targets).toEqual([`${sandbox.name}-data`])
  await second.compose('down')
  expect((await first.json('compose clean --yes')).kept).toEqual([
    { kind: 'volume', target: `${sandbox.name}-cache`, reason: `the site in ${second.dir} uses it` },
  ])
})

test("a repeat up sees a stranger's database on its volume, and the ports of other projects", async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  expect((await site.up()).cache).toBe('hit')
  const port = await freePort()
  const run = ['run', '-d', '--init', '--name', `${sandbox.name}-stranger`, '-p', `${port}:80`]
  await sandbox.docker(...run, '-v', `${sandbox.name}_data:${PGDATA}`, 'busybox', 'sleep', '3600')
  expect((await site.failure('up')).code).toBe('StoreInUse')

  await sandbox.docker('rm', '-f', `${sandbox.name}-stranger`)
  await sandbox.docker(...run, 'busybox', 'sleep', '3600')
  expect((await site.up()).cache).toBe('hit')
  site.write(lockingSite('data', { fixed_ports: true }, { web: idle({ ports: [`${port}:80`] }) }))
  expect((await site.failure('up')).stderr).toContain(`${sandbox.name}-stranger`)
})

test("a database's renamed volume is named before the site starts empty", async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  const files = lockingSite('other')
  files['compose.yaml'].volumes = { other: {} }
  site.write(files)
  expect((await site.ok('up --dry-run')).stderr).toContain(`not gone: it is in ${sandbox.name}_data`)
})

test.for(['data', ''])(
  'the data in "%s" is named after a rename, also if plain Compose ran first',
  async (store, { sandbox }) => {
    const site = await startWithRow(sandbox.site(lockingSite(store)))
    const compose = { ...lockingSite(store)['compose.yaml'], volumes: { other: {} } }
    site.write({
      'compose.yaml': {
        ...compose,
        services: store ? { db: lockingDatabase('other') } : { postgres: lockingDatabase('') },
      },
    })
    if (store) await site.compose('up -d')
    const earlier = store ? `${sandbox.name}_data` : `db:${PGDATA}`
    expect((await site.ok('up')).stderr).toContain(`The earlier data is not gone: it is in ${earlier},`)
    expect((await site.ok('up --force')).stderr).not.toContain('starts empty')
  },
)
