import { symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, databaseSite, definition, dockerfile, idle, SECRET } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const ENV = { path: '.env', copy_from: '.env.example' }

const removals = ({ steps }) => steps.filter(({ kind }) => kind.startsWith('remove')).map(({ targets }) => targets[0])
const keptOf = ({ kept }) => Object.fromEntries(kept.map(({ target, reason }) => [target, reason]))

async function startedSite(sandbox, files = databaseSite()) {
  const site = sandbox.site(files)
  await site.up()
  await site.exec('db', 'echo precious > /data/file')
  return site
}

test('clean removes exactly what its dry run lists, across all profiles', { tags: 'versions' }, async ({ sandbox }) => {
  const { name } = sandbox
  const files = databaseSite(
    { init_artifacts: [SECRET, ENV] },
    { tool: idle({ profiles: ['tools'], volumes: ['tools:/tools', '/anonymous'] }) },
  )
  files['compose.yaml'].volumes.tools = {}
  const site = await startedSite(sandbox, { ...files, '.env.example': 'A=1\n', 'secrets/mine': 'undeclared' })
  await site.compose('--profile tools up -d')
  await site.compose('run -d db')

  const plan = await site.json('compose clean --dry-run')
  const anonymous = removals(plan).find((target) => /^[0-9a-f]{64}$/.test(target))
  expect(removals(plan).sort()).toEqual([anonymous, `${name}_data`, `${name}_tools`, SECRET.path, '.env'].sort())
  expect(plan.steps[0].targets).toEqual(await sandbox.list('container'))
  expect(site.has('.env')).toBe(true)

  expect(removals(await site.json('compose clean --yolo'))).toEqual(removals(plan))
  for (const kind of ['container', 'volume', 'network']) expect(await sandbox.list(kind)).toEqual([])
  expect(await sandbox.docker('volume', 'ls', '-q')).not.toContain(anonymous)
  expect(site.files()).toEqual(['.env.example', 'compose.yaml', 'secrets', 'secrets/mine', 'sitectl.yaml'])
  expect(removals(await site.json('compose clean --yes'))).toEqual([])
  expect((await site.up()).kinds).toEqual(['init', 'up'])
})

test.for([
  ['compose clean', 'delete'],
  ['compose reconcile --reset-init', 'reset'],
])('%s goes ahead only on the typed phrase', async ([command, verb], { sandbox }) => {
  const site = await startedSite(sandbox)
  const secret = site.read(SECRET.path)
  const phrase = `${verb} ${sandbox.name}`
  const answer = async (keys) => {
    const terminal = inTerminal(site, command)
    await terminal.see(`Type "${phrase}"`)
    expect(terminal.screen()).toMatch(new RegExp(`remove:\\s+volume +${sandbox.name}_data`))
    terminal.type(keys)
    const exitCode = await terminal.exitCode()
    expect(terminal.screen()).not.toMatch(/✔ Type|remove-volume/)
    return exitCode
  }
  expect((await site.failure(command, { input: `${phrase}\n` })).code).toBe('ConfirmationRequired')
  expect(await answer('y\r')).toBe(1)
  expect(await answer('\x03')).toBe(130)
  expect(await site.exec('db', 'cat /data/file')).toBe('precious')

  expect(await answer(`${phrase}\r`)).toBe(0)
  expect(site.has(SECRET.path) && site.read(SECRET.path)).not.toBe(secret)
})

test('tracked files, edited copies and whatever a symlink leads to are kept', async ({ sandbox }) => {
  const artifacts = [
    SECRET,
    ENV,
    { path: 'tracked' },
    { path: 'link' },
    { path: 'certs/' },
    { path: 'conf', copy_from: 'conf.example' },
  ]
  const outside = sandbox.site({ target: 'outside' }, 'outside')
  const site = sandbox.site({
    ...databaseSite({ init_artifacts: artifacts }),
    '.env.example': 'A=1\n',
    'conf.example': 'old',
    tracked: 'x',
    'certs/.gitkeep': '',
  })
  await site.git('init -q')
  await site.git('add .')
  site.write({ 'certs/deep/cert': 'x' })
  symlinkSync(outside.path('target'), site.path('link'))
  symlinkSync(outside.dir, site.path('certs/out'))
  await site.up()
  site.write({ '.env': 'A=mine\n', 'conf.example': 'new' })

  const outcome = await site.json('compose clean --yes')
  expect(keptOf(outcome)).toEqual({
    '.env': 'it was edited',
    tracked: 'git tracks it',
    'certs/.gitkeep': 'git tracks it',
  })
  expect(removals(outcome).slice(1)).toEqual([SECRET.path, 'link', 'certs/deep', 'certs/out', 'conf'])
  expect(['.env', 'tracked', 'certs/.gitkeep', 'link', 'conf'].map((name) => site.has(name))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ])
  expect(outside.read('target')).toBe('outside')
})

test('an inferred file is never deleted', async ({ sandbox }) => {
  const site = await startedSite(sandbox, { ...databaseSite(), 'sitectl.yaml': definition(), [SECRET.path]: 'mine' })
  await site.ok('compose clean --yes')
  expect(site.read(SECRET.path)).toBe('mine')
})

test.for([
  ['loads', () => {}],
  ['is broken', (site) => site.write({ 'compose.yaml': 'services: [' })],
])('an external init volume keeps its secrets, when the model %s', async ([, change], { sandbox }) => {
  const site = await startedSite(sandbox)
  // The usual way to make a volume external leaves the project's labels on it.
  const files = databaseSite()
  files['compose.yaml'].volumes.data = { external: true, name: `${sandbox.name}_data` }
  site.write(files)
  await site.up()
  change(site)
  expect(keptOf(await site.json('compose clean --yes'))).toEqual({
    [`${sandbox.name}_data`]: 'it is external',
    [SECRET.path]: `the volume ${sandbox.name}_data survives and needs it`,
  })
  expect(await sandbox.list('volume')).toEqual([`${sandbox.name}_data`])
  expect([await sandbox.list('container'), site.has(SECRET.path)]).toEqual([[], true])
})

test('volumes that the Compose file no longer mounts are kept', async ({ sandbox }) => {
  const files = databaseSite({ init_volumes: [{ name: 'data' }] }, { old: idle({ volumes: ['old:/old'] }) })
  files['compose.yaml'].volumes.old = {}
  const site = await startedSite(sandbox, files)
  await sandbox.docker('volume', 'create', `${sandbox.name}_unlabelled`)
  delete files['compose.yaml'].services.old
  files['compose.yaml'].volumes.unlabelled = {}
  site.write(files)
  expect(keptOf(await site.json('compose clean --yes'))).toEqual({
    [`${sandbox.name}_old`]: 'the Compose file no longer uses it',
  })
  expect(await sandbox.list('volume')).toEqual([`${sandbox.name}_old`, `${sandbox.name}_unlabelled`])
})

test('clean spares a volume that is declared but that no service mounts', { tags: 'versions' }, async ({ sandbox }) => {
  const files = databaseSite()
  files['compose.yaml'].volumes.spare = {}
  await sandbox.docker('volume', 'create', `${sandbox.name}_spare`)
  await (await startedSite(sandbox, files)).ok('compose clean --yes')
  expect(await sandbox.list('volume')).toEqual([`${sandbox.name}_spare`])
})

test.for([
  ['does not load', 'X=${X:?}'],
  ['loads under another name', 'X=${X:-}'],
])(
  'teardown finds the project when .env is gone and the model %s',
  { tags: 'versions' },
  async ([, variable], { sandbox }) => {
    const project = `${sandbox.name}-named`
    const files = databaseSite({ init_artifacts: [SECRET, ENV] }, { app: idle({ environment: [variable] }) })
    const site = await startedSite(sandbox, { ...files, '.env.example': `COMPOSE_PROJECT_NAME=${project}\nX=1\n` })
    site.remove('.env')
    expect((await site.reconcile('--reset-init --yes')).project.name).toBe(project)
    expect(await site.exec('db', 'ls /data')).toBe('')

    site.remove('.env')
    expect(removals(await site.json('compose clean --yes'))).toEqual([`${project}_data`, SECRET.path])
    for (const kind of ['container', 'volume', 'network']) expect(await sandbox.list(kind)).toEqual([])
  },
)

test('nothing goes while another container holds a volume', async ({ sandbox }) => {
  const site = await startedSite(sandbox)
  await sandbox.docker('create', '--name', `${sandbox.name}-backup`, '-v', `${sandbox.name}_data:/data`, 'busybox')
  expect(await site.failure('compose clean --yes')).toMatchObject({
    code: 'VolumeInUse',
    message: expect.stringContaining('-backup'),
  })
  expect(await site.exec('db', 'cat /data/file')).toBe('precious')
})

test('--reset-init starts the init state afresh and keeps other volumes', async ({ sandbox }) => {
  const files = databaseSite({ init_volumes: [{ name: 'data' }] }, { app: built({ volumes: ['uploads:/uploads'] }) })
  files['compose.yaml'].volumes.uploads = {}
  const site = await startedSite(sandbox, { ...files, 'app/Dockerfile': dockerfile() })
  await site.exec('app', 'echo photo > /uploads/file')
  const secret = site.read(SECRET.path)

  const plan = await site.reconcile('--reset-init --dry-run')
  expect(plan.kinds).toEqual(['down', 'remove-volume', 'remove-file', 'init', 'build', 'up'])
  expect(site.read(SECRET.path)).toBe(secret)

  const run = await site.reconcile('--reset-init --yes')
  expect(run.steps.map(({ milliseconds, ...step }) => step)).toEqual(plan.steps)
  expect(await site.exec('db', 'ls /data; cat /run/secrets/password')).toBe(site.read(SECRET.path))
  expect(site.read(SECRET.path)).not.toBe(secret)
  expect(await site.exec('app', 'cat /uploads/file')).toBe('photo')
})

test('clean remembers what the surviving images were built from', async ({ sandbox }) => {
  const site = await startedSite(sandbox, { ...databaseSite({}, { app: built() }), 'app/Dockerfile': dockerfile() })
  await site.ok('compose clean --yes')
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['init', 'up'])
  site.write({ 'app/Dockerfile': dockerfile('two') })
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['init', 'build', 'up'])
})

test('with no model and no record to go by, clean keeps the volumes and their secrets', async ({ sandbox }) => {
  const files = databaseSite({ init_artifacts: [SECRET, ENV] })
  const site = sandbox.site({
    ...files,
    'compose.yaml': { include: ['${STACK:?}'] },
    'stack.yaml': files['compose.yaml'],
    '.env.example': 'STACK=stack.yaml\n',
    [SECRET.path]: 'mine',
  })
  await site.compose('--env-file .env.example up -d')
  expect(Object.keys(keptOf(await site.json('compose clean --yes')))).toEqual([`${sandbox.name}_data`, SECRET.path])
  expect([await sandbox.list('container'), await sandbox.list('volume')]).toEqual([[], [`${sandbox.name}_data`]])
})
