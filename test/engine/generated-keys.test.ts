import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readEnvFiles } from '../../src/compose/env-file.js'
import { test } from '../support/sandbox.js'
import { definition, idle, PGDATA, script } from '../support/stacks.js'

const ENV = { path: '.env', copy_from: '.env.example' }
const EXAMPLE = '\uFEFF# é\r\nexport DB_PASSWORD=changeme # set it\r\nURL=db://${DB_PASSWORD}@db\r\nNOTE="a\nb"\r\n'

const valuesOf = (site) => readEnvFiles([site.path('.env')], {})
const kinds = ({ steps }) => steps.map(({ kind }) => kind)
const opens = (site, service = 'db') =>
  site.exec(service, `test "$POSTGRES_PASSWORD" = "$(cat ${PGDATA}/password)" && echo yes || echo no`)

/** It keeps the password of its first start, as a real one does. */
function database(volume = 'data', password = '${DB_PASSWORD:?}') {
  const start = `test -e ${PGDATA}/password || echo "$$POSTGRES_PASSWORD" > ${PGDATA}/password; exec sleep 3600`
  return script(start, { volumes: [`${volume}:${PGDATA}`], environment: { POSTGRES_PASSWORD: password } })
}

function siteFiles(generate = ['DB_PASSWORD'], services = {}) {
  return {
    'sitectl.yaml': definition({ init_artifacts: [{ ...ENV, generate }] }),
    'compose.yaml': { services: { db: database(), ...services }, volumes: { data: {}, more: {} } },
    '.env.example': EXAMPLE,
  }
}

test('keys are generated once, and live as long as the data', async ({ sandbox }) => {
  const generate = [
    'DB_PASSWORD',
    { key: 'SEED', format: 'base64', bytes: 6, prefix: 'b:' },
    { key: 'TWIN', same_as: 'SEED' },
  ]
  const site = sandbox.site(siteFiles(generate))
  expect((await site.json('up --dry-run')).steps[0].notes).toContain('generate DB_PASSWORD, SEED, TWIN in .env')
  await site.up()
  const { DB_PASSWORD, SEED } = valuesOf(site)
  const content = `${EXAMPLE.replace('changeme', DB_PASSWORD)}SEED=${SEED}\r\nTWIN=${SEED}\r\n`
  expect([site.read('.env'), site.mode('.env')]).toEqual([content, 0o600])
  expect(`${DB_PASSWORD} ${SEED}`).toMatch(/^[0-9a-f]{64} b:[\w+/]{8}$/)
  expect((await site.up()).cache).toBe('hit')

  site.write({ '.env': content.replace(`SEED=${SEED}`, 'SEED=') })
  await site.up()
  expect(site.read('.env')).toBe(content)

  site.write({ '.env': content.replace(DB_PASSWORD, '') })
  const { code, advice } = await site.failure('up')
  const shown = await site.spawn('sh', ['-c', advice[0].split('shows: ')[1]])
  expect([code, shown.stdout]).toEqual(['SecretLost', `POSTGRES_PASSWORD=${DB_PASSWORD}`])
  site.remove('.env')
  const gone = await site.failure('up')
  expect([gone.code, site.has('.env')]).toEqual(['SecretLost', false])
  await site.spawn('sh', ['-c', gone.advice[0].split('again: ')[1]])
  expect([site.read('.env'), site.mode('.env'), (await site.failure('up')).code]).toEqual([
    EXAMPLE,
    0o600,
    'SecretLost',
  ])

  site.write({ '.env': content })
  await site.ok('compose clean --yes')
  expect(site.has('.env')).toBe(false)
})

test('data without a record, or older than a key, gets no new password', async ({ sandbox }) => {
  const site = sandbox.site(siteFiles([], { db: database('data', 'fixed') }))
  site.write({ '.env.example': 'A=1\n' })
  await site.up()
  site.write({ ...siteFiles(['APP_KEY', 'DB_PASSWORD']), '.env.example': 'A=1\n' })
  expect(await site.failure('up')).toMatchObject({
    code: 'SecretLost',
    message: expect.stringMatching(/for DB_PASSWORD in/),
  })
  site.write({ '.env': 'DB_PASSWORD=fixed\n' })
  await site.up()
  expect([await opens(site), valuesOf(site).APP_KEY.length]).toEqual(['yes', 64])

  rmSync(sandbox.state.data, { recursive: true })
  site.remove('.env')
  for (const _round of [1, 2]) expect((await site.failure('up')).code).toBe('SecretLost')
  await site.ok('compose reconcile --new-secrets')
  expect(await opens(site)).toBe('no')
})

test('a second copy gets its own name and keys, and its env file is not edited by that', async ({ sandbox }) => {
  const [first, second] = ['a', 'b'].map((folder) => sandbox.site(siteFiles(), `${folder}/${sandbox.name}`))
  await first.up()
  const { name } = (await second.up()).project
  second.write({ '.env.example': `${EXAMPLE}NEW=1\r\n` })
  expect([(await second.up()).project.name, valuesOf(second).NEW]).toEqual([name, '1'])
  expect([await opens(first), await opens(second)]).toEqual(['yes', 'yes'])
  expect(valuesOf(second).DB_PASSWORD).not.toBe(valuesOf(first).DB_PASSWORD)
  expect((await second.json('compose clean --dry-run')).kept).toEqual([])
})

test("undo in a copy brings back the keys of another branch, beside the copy's own name", async ({ sandbox }) => {
  const [first, second] = ['a', 'b'].map((folder) =>
    sandbox.site(siteFiles(['DB_PASSWORD', 'SEARCH_PASSWORD']), `${folder}/${sandbox.name}`),
  )
  await first.up()
  await second.up()
  const before = valuesOf(second)
  second.write(siteFiles())
  await second.ok('compose clean --yes', { env: { SITECTL_SNAPSHOTS: 'on' } })
  await second.ok('undo --yes')
  expect([valuesOf(second), second.mode('.env'), await opens(second)]).toEqual([before, 0o600, 'yes'])
})

test('a lost env file that named the project stops an up and a restore', async ({ sandbox }) => {
  const site = sandbox.site({ ...siteFiles(), '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}-team\n` })
  await site.up()
  await site.ok('snapshot save one')
  site.remove('.env')
  expect((await site.failure('snapshot restore one --yes')).code).toBe('ProjectNameLost')
  const { advice } = await site.failure('up --new-secrets')
  await site.spawn('sh', ['-c', `${advice[0].split('again: ')[1]} && echo ${advice[1].split('in it: ')[1]} >> .env`])
  await site.ok('snapshot restore one --yes')
  expect([await opens(site), await sandbox.list('volume')]).toEqual(['yes', [`${sandbox.name}-team_data`]])
})

test('a teardown keeps generated keys while their data survives', async ({ sandbox }) => {
  const site = sandbox.site(siteFiles(undefined, { db: database('./pgdata') }))
  await site.up()
  const { kept } = await site.json('compose clean --yes')
  expect(kept).toContainEqual({ kind: 'file', target: '.env', reason: expect.stringContaining('needs it') })
})

test('a snapshot holds only the generated keys, and a restore changes only them', async ({ sandbox }) => {
  const site = sandbox.site(siteFiles())
  await site.up()
  const first = site.read('.env')
  site.write({ '.env': `${first}STRIPE_KEY=mine\r\n` })
  await site.ok('snapshot save one')
  const library = join(sandbox.state.data, 'snapshots')
  const saved = readdirSync(library, { recursive: true }).filter((file) => file.includes('credential'))
  const { DB_PASSWORD } = valuesOf(site)
  expect(saved.map((file) => readFileSync(join(library, file), 'utf8'))).toEqual([`DB_PASSWORD=${DB_PASSWORD}\n`])

  site.write({ '.env': `${first.replace(DB_PASSWORD, 'other')}STRIPE_KEY=newer\r\n` })
  await site.ok('snapshot restore one --yes')
  expect([site.read('.env'), await opens(site)]).toEqual([`${first}STRIPE_KEY=newer\r\n`, 'yes'])

  site.remove('.env')
  expect((await site.failure('up')).advice[1]).toContain('credential-1')
  await site.ok('snapshot restore one --yes')
  expect([site.read('.env'), site.mode('.env'), await opens(site)]).toEqual([first, 0o600, 'yes'])
  expect((await site.json('compose clean --dry-run')).kept).toEqual([])
})

test('a restore of one database refuses to change a password that another needs', async ({ sandbox }) => {
  const more = { mysql: database('more', '${OTHER_PASSWORD}') }
  const site = sandbox.site(siteFiles(['DB_PASSWORD', 'OTHER_PASSWORD'], more))
  await site.up()
  await site.ok('snapshot save one')
  await site.ok('compose reconcile --reset-init --yes')
  await site.ok('snapshot restore one --only data --yes')
  expect([await opens(site), await opens(site, 'mysql')]).toEqual(['yes', 'yes'])

  site.write({ ...siteFiles(['DB_PASSWORD'], { mysql: database('more') }), '.env': 'DB_PASSWORD=shared\n' })
  expect(await site.failure('snapshot restore one --only data --yes')).toMatchObject({
    code: 'CredentialsDiffer',
    advice: [expect.stringContaining('without --only')],
  })
  expect(site.read('.env')).toBe('DB_PASSWORD=shared\n')
})

test('keys that the example gains are added, and those that the user removed are not', async ({ sandbox }) => {
  const services = (environment) => ({ 'compose.yaml': { services: { app: idle({ env_file: '.env', environment }) } } })
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [ENV], docker_compose_init: ['echo x >> inits'] }),
    ...services({}),
    '.env.example': 'A=1\nB=2',
  })
  await site.up()
  site.write({
    '.env.example': 'A=1\nQUEUE_URL=amqp://${A} # new\nB=3\nCOMPOSE_PROJECT_NAME=other',
    ...services({ Q: '${QUEUE_URL:?}' }),
  })
  const [planned] = (await site.json('up --dry-run')).steps
  expect(planned).toMatchObject({ kind: 'init', commands: [], notes: ['add QUEUE_URL from .env.example to .env'] })
  expect((await site.ok('status')).stdout).toContain('has gained QUEUE_URL')
  expect((await site.ok('compose up')).stderr).toContain('add QUEUE_URL')
  expect([site.read('.env'), site.read('inits')]).toEqual(['A=1\nB=2\nQUEUE_URL=amqp://${A} # new\n', 'x\n'])
  expect([await site.exec('app', 'echo $Q'), (await site.up()).cache]).toEqual(['amqp://1', 'hit'])
  expect((await site.json('compose clean --dry-run')).kept).toEqual([])

  site.write({ '.env': 'QUEUE_URL=mine\n', '.env.example': 'A=1\nQUEUE_URL=\nC=4\n' })
  await site.up()
  expect(site.read('.env')).toBe('QUEUE_URL=mine\nC=4\n')

  // An earlier release kept no list of keys.
  const folder = join(sandbox.state.data, 'checkouts')
  const file = join(folder, readdirSync(folder)[0])
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), exampleKeys: undefined }))
  expect((await site.ok('up')).stderr).toContain('.env.example has A, and .env does not')
  site.write({ '.env.example': 'A=1\nD=5\n' })
  expect([kinds(await site.up()), site.read('.env')]).toEqual([['init', 'up'], 'QUEUE_URL=mine\nC=4\nD=5\n'])
})

test('no secret is generated into a tracked file, or through a link out of the checkout', async ({ sandbox }) => {
  const site = sandbox.site({ ...siteFiles(), '.env': 'DB_PASSWORD=\n' })
  await site.git('init')
  await site.git('add .env')
  expect((await site.failure('up --dry-run')).message).toContain('git tracks')
  const shared = sandbox.site({ env: 'A=1\n' }, 'shared')
  site.remove('.env')
  symlinkSync(shared.path('env'), site.path('.env'))
  expect([(await site.failure('up')).message, shared.read('env')]).toEqual([
    expect.stringContaining('outside'),
    'A=1\n',
  ])
})
