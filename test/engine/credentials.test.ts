import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  built,
  definition,
  dockerfile,
  idle,
  lockingDatabase,
  lockingSite,
  readRow,
  SECRET,
  startWithRow,
} from '../support/stacks.js'
import { inTerminal, until } from '../support/terminal.js'

const ENV = { path: '.env', copy_from: '.env.example' }
const keptOf = ({ kept }) => kept.map(({ kind, target }) => `${kind} ${target}`)

async function expectSecretLost(site, path = SECRET.path, command = 'compose up') {
  const content = site.read(path)
  site.remove(path)
  expect([(await site.failure(command)).code, site.has(path)]).toEqual(['SecretLost', false])
  site.write({ [path]: content })
}

test("a database's folder keeps its secret, and goes only when the definition lists it", async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site({ ...lockingSite('./pgdata'), 'pgdata/.gitkeep': '' }))
  expect(keptOf(await site.json('compose clean --yes'))).toEqual(['folder pgdata', `file ${SECRET.path}`])
  await expectSecretLost(site)
  await expectSecretLost(site, SECRET.path, 'compose reconcile --reset-init --yes')
  await site.up()
  expect(await readRow(site)).toBe('precious')

  site.write(lockingSite('./pgdata', { data_folders: ['pgdata'] }))
  expect(keptOf(await site.json('compose clean --yes'))).toEqual([])
  expect([readdirSync(site.path('pgdata')), site.has(SECRET.path)]).toEqual([['.gitkeep'], false])
})

test('a lost secret comes back by the command that up and status give', async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  const secret = site.read(SECRET.path)
  for (const source of ['docker exec', 'credential-1']) {
    site.remove('secrets')
    const [advice] = (await site.failure('up')).advice
    expect([advice, (await site.ok('status')).stdout]).toEqual([
      expect.stringContaining(source),
      expect.stringContaining(advice),
    ])
    await site.spawn('sh', ['-c', advice.split('root: ')[1]], { reject: true })
    expect([site.read(SECRET.path), site.mode('secrets')]).toEqual([secret, 0o700])
    await site.ok('snapshot save')
  }
})

test('a secret outlives every clean while its data is under another name', async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  await site.compose('down')
  const env = { COMPOSE_PROJECT_NAME: `${sandbox.name}-2` }
  for (const _round of [1, 2]) {
    await site.up({ env })
    expect(keptOf(await site.json('compose clean --yes', { env }))).toEqual([
      `volume ${sandbox.name}_data`,
      `file ${SECRET.path}`,
    ])
  }
  await site.up()
  expect(await readRow(site)).toBe('precious')
  await site.ok('compose clean --yes')
  expect([site.has(SECRET.path), readdirSync(join(sandbox.state.data, 'checkouts'))]).toEqual([false, []])
})

test('a secret outlives a clean while its data is on another daemon', async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  // The record then says what it would after a start on another daemon, and this one is empty.
  await site.compose('down -v')
  const folder = join(sandbox.state.data, 'checkouts')
  const file = join(folder, readdirSync(folder)[0])
  const record = JSON.parse(readFileSync(file, 'utf8'))
  writeFileSync(file, JSON.stringify({ ...record, project: { ...record.project, daemon: 'another' }, later: 'kept' }))
  for (const _round of [1, 2]) {
    expect((await site.json('compose clean --yes')).kept.at(-1).reason).toContain('on another Docker daemon')
  }
  await expectSecretLost(site)
  expect(JSON.parse(readFileSync(file, 'utf8')).later).toBe('kept')
})

test('without a record, data means that a missing secret is lost, and an empty volume does not', async ({
  sandbox,
}) => {
  const site = sandbox.site(lockingSite('data'))
  await site.run('compose up -d db')
  expect(await sandbox.list('volume')).toHaveLength(1)
  await startWithRow(site)
  rmSync(sandbox.state.data, { recursive: true })
  await expectSecretLost(site)
  const secret = site.read(SECRET.path)
  site.remove(SECRET.path)
  await site.ok('compose down')
  expect((await site.failure('compose up')).code).toBe('SecretLost')
  site.write({ [SECRET.path]: secret })
})

test('an env file is private and ignored, and a credential once it is edited', async ({ sandbox }) => {
  const artifacts = [
    SECRET,
    ENV,
    { path: 'app.env', copy_from: '.env.example' },
    { path: 'config/pw', value_from: 'RandomSecret' },
  ]
  const app = idle({ volumes: ['./app.env:/app.env'], environment: ['A=${DB_PASSWORD}'] })
  const files = lockingSite('data', { init_artifacts: artifacts }, { app })
  const site = sandbox.site({ ...files, '.env.example': 'DB_PASSWORD=example\n', 'config/app.ini': '' })
  for (const args of ['init -q', 'add .', 'commit -qm first']) await site.git(args)
  await startWithRow(site)
  expect(['.env', 'app.env', 'config', 'config/pw'].map((name) => site.mode(name))).toEqual([
    0o600, 0o644, 0o755, 0o600,
  ])
  expect((await site.git('status --porcelain')).stdout).toBe('')

  site.remove('.env')
  await site.up()
  site.write({ '.env': 'DB_PASSWORD=mine\n' })
  await site.up()
  await expectSecretLost(site, '.env')
})

test('clean stops when its list changes while it asks', async ({ sandbox }) => {
  const other = await startWithRow(sandbox.site(lockingSite('data'), `${sandbox.name}-other`))
  await other.compose('down')
  const site = await startWithRow(sandbox.site(lockingSite('data')))
  await sandbox.docker('volume', 'create', `${sandbox.name}-more`)
  const gained = lockingSite('data', {}, { web: idle({ volumes: ['more:/more'] }) })
  gained['compose.yaml'].volumes.more = { name: `${sandbox.name}-more` }
  for (const change of [{ '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}-other\n` }, gained]) {
    const terminal = inTerminal(site, 'compose clean')
    await terminal.see('Type "delete')
    site.write(change)
    terminal.type(`delete ${sandbox.name}\r`)
    expect([await terminal.exitCode(), (await sandbox.list('volume')).length]).toEqual([1, 3])
    site.write({ '.env': '' })
  }
})

test.for([[{}], [{ docker_compose_up: ['docker compose up -d'] }]])(
  'Compose never asks whether to wipe a changed volume, with %j',
  { tags: ['versions'] },
  async ([fields], { sandbox }) => {
    const files = lockingSite('data', fields)
    const site = await startWithRow(sandbox.site(files))
    files['compose.yaml'].volumes.data = { labels: { changed: 'yes' } }
    site.write(files)
    const terminal = inTerminal(site, 'compose up')
    terminal.type('y\r')
    expect(await terminal.exitCode()).toBe(0)
    expect(terminal.screen()).toContain(`volume ${sandbox.name}_data is not applied`)
    expect(terminal.screen()).not.toContain('Recreate (')
    expect(await readRow(site)).toBe('precious')
  },
)

test('after a SIGKILL, the next run waits for the init that is still at work', async ({ sandbox }) => {
  const init = ['exec >/dev/null 2>&1; echo start >> log; until test -e go; do sleep 0.1; done; echo end >> log']
  const site = sandbox.site(lockingSite('data', { docker_compose_init: init }))
  const killed = site.run('compose up')
  // The child can be at work a moment before sitectl has noted it.
  const isNoted = () => readdirSync(`${sandbox.state.data}/locks`).some((name) => name.endsWith('.child'))
  await until(() => site.has('log') && isNoted())
  killed.kill('SIGKILL')
  const next = site.run('compose up')
  let said = ''
  next.stderr.on('data', (chunk) => {
    said += chunk
  })
  await until(() => said.includes('left at work')).finally(() => site.write({ go: '' }))
  expect([(await next).exitCode, site.read('log')]).toEqual([0, 'start\nend\nstart\nend\n'])
})

test('COMPOSE_COMPATIBILITY in .env names a built image as Compose does', { tags: ['versions'] }, async ({
  sandbox,
}) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { app: built() } },
    'app/Dockerfile': dockerfile(),
    '.env': 'COMPOSE_COMPATIBILITY=true\n',
  })
  expect([(await site.up()).kinds, (await site.up()).cache]).toEqual([['build', 'up'], 'hit'])
})

test('the dry run fails as the run would', async ({ sandbox }) => {
  const site = sandbox.site(lockingSite('data', { init_artifacts: [SECRET, ENV] }))
  const dry = await site.failure('compose reconcile --dry-run')
  expect([dry.code, dry]).toEqual(['ArtifactSourceMissing', await site.failure('compose up')])
})

test('a restore of one database refuses to replace a secret file that another needs', async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('data', {}, { mysql: lockingDatabase('./other') })))
  await site.ok('snapshot save one')
  site.write({ [SECRET.path]: 'newer' })
  const { code, message } = await site.failure('snapshot restore one --only data --yes')
  expect([code, message, site.read(SECRET.path)]).toEqual([
    'CredentialsDiffer',
    expect.stringContaining('other'),
    'newer',
  ])
})

test('a snapshot takes lost credentials from the containers, or keeps them from being made anew', async ({
  sandbox,
}) => {
  const env = { SITECTL_SNAPSHOTS: 'on' }
  const files = lockingSite('data', {
    init_artifacts: [SECRET, { path: '.env', copy_from: '.env.example', generate: ['KEY'] }],
  })
  files['compose.yaml'].services.db.environment = ['KEY']
  const site = await startWithRow(sandbox.site({ ...files, '.env.example': 'KEY=\n' }))
  const before = site.read('.env')
  for (const path of [SECRET.path, '.env']) site.remove(path)
  await site.ok('compose clean --yes', { env })
  await site.ok('undo --yes', { env })
  expect([await readRow(site), site.read('.env')]).toEqual(['precious', before])

  await site.ok('compose reconcile --reset-init --yes')
  await site.ok('stop')
  site.remove(SECRET.path)
  expect((await site.ok('compose clean --yes', { env })).stderr).toContain(`${SECRET.path} (it is gone`)
  expect((await site.failure('undo --yes', { env })).code).toBe('SecretLost')
})

test('a generated key is not built into an image, nor replaced by its example', async ({ sandbox }) => {
  const files = lockingSite('data', {
    init_artifacts: [SECRET, { path: '.env', copy_from: '.env.example', generate: ['KEY'] }],
  })
  files['compose.yaml'].services.db.environment = ['KEY']
  const site = sandbox.site({ ...files, '.env.example': 'KEY=changeme\n' })
  await site.up()
  const before = site.read('.env')
  site.write({ '.env': site.read('.env.example') })
  expect((await site.failure('up')).code).toBe('SecretLost')

  files['compose.yaml'].services.app = { build: '.' }
  site.write({ ...files, '.env': before, '.dockerignore': 'secrets\n', Dockerfile: 'FROM busybox\nCOPY . /app\n' })
  expect((await site.failure('up --dry-run')).stderr).toContain('.env')
})

test('a site that sitectl has never started has its password, its data and its secret protected', async ({
  sandbox,
}) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const db = lockingDatabase('data', { environment: { POSTGRES_PASSWORD: '${PW}' } })
  const site = sandbox.site({
    ...lockingSite('data', { init_artifacts: [SECRET, ENV] }, { db }),
    [SECRET.path]: 'by-hand',
    '.env.example': 'PW=changeme\n',
    '.env': 'PW=mine12345\n',
  })
  await site.git('init -q')
  await site.compose('up -d')
  site.remove('.env')
  const { code, advice, stderr } = await site.failure('up')
  expect([code, site.has('.env'), stderr.includes('mine12345')]).toEqual(['SecretLost', false, false])
  expect((await site.spawn('sh', ['-c', advice[0].split('this shows: ')[1]])).stdout).toBe(
    'POSTGRES_PASSWORD=mine12345',
  )

  site.write({ '.env': 'PW=mine12345\n' })
  await site.compose('down')
  expect((await site.up()).kinds).toEqual(['snapshot', 'up'])
  expect((await site.git('status --porcelain')).stdout).not.toContain('secrets')
  await site.compose('down')
  expect((await site.up()).kinds).toEqual(['up'])
})

test("a database's password file gets no new value under a new path", async ({ sandbox }) => {
  const db = lockingDatabase('data', { environment: { POSTGRES_PASSWORD_FILE: '/run/secrets/password' } })
  const site = await startWithRow(sandbox.site(lockingSite('data', {}, { db })))
  const files = lockingSite('data', { init_artifacts: [{ ...SECRET, path: 'private/password' }] }, { db })
  files['compose.yaml'].secrets.password.file = 'private/password'
  site.write(files)
  expect([(await site.failure('up')).code, site.has('private/password')]).toEqual(['SecretLost', false])
  site.write({ 'private/password': site.read(SECRET.path) })
  await site.up()
  expect(await readRow(site)).toBe('precious')
})
