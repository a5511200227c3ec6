import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  after,
  built,
  databaseSite,
  definition,
  dockerfile,
  freePort,
  idle,
  SECRET,
  script,
} from '../support/stacks.js'

test('the example starts from a fresh checkout, and a second up runs nothing', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const site = sandbox.site()
  cpSync(new URL('../../examples/hello', import.meta.url), site.dir, {
    recursive: true,
    filter: (path) => !/\/(secrets|\.env)$/.test(path),
  })
  const port = await freePort()
  const env = { COMPOSE_PROJECT_NAME: sandbox.name, HELLO_PORT: String(port) }

  const first = await site.up({ env })
  expect(first).toMatchObject({
    project: { name: sandbox.name, dir: site.dir },
    cache: 'miss',
    kinds: ['init', 'build', 'up'],
  })
  expect(first.steps.map(({ id, after }) => [id, after])).toEqual([
    [1, []],
    [2, [1]],
    [3, [2]],
  ])
  expect(first.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`)).toEqual([
    'Initialized True InitStatePresent',
    'ImagesAvailable True ImagesAvailable',
    'Ready True ServicesReady',
    'Reconciled True Reconciled',
  ])
  expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toContain('Hello from sitectl!')

  const second = await site.ok('compose up', { env })
  expect(second.stderr).toBe('')
  expect(second.stdout).toBe(`✓ ${sandbox.name} is up to date; nothing to do\n  web  http://localhost:${port}`)
})

test('artifacts are written once, and no secret is printed or stored', async ({ sandbox }) => {
  const artifacts = [
    SECRET,
    { path: 'certs/UID', value_from: 'HostUID' },
    { path: '.env', copy_from: '.env.example' },
    { path: 'kept', value_from: 'RandomSecret' },
  ]
  const site = sandbox.site({
    ...databaseSite(
      { init_artifacts: artifacts },
      { app: idle({ user: '1234', secrets: ['password'], environment: ['TOKEN=${TOKEN:?}'] }) },
    ),
    '.env.example': 'TOKEN=from-the-example\n',
    'certs/UID': '987654\n',
    kept: 'mine',
  })
  const { all } = await site.ok('compose up', { all: true })

  const secret = site.read(SECRET.path)
  expect(secret).toMatch(/^[A-Za-z0-9]{32,}$/)
  expect([site.mode('secrets'), site.mode(SECRET.path)]).toEqual([0o700, 0o644])
  expect(await site.exec('app', 'cat /run/secrets/password')).toBe(secret)
  expect(site.read('certs/UID').trim()).toBe(String(process.getuid()))
  expect(site.read('.env')).toBe('TOKEN=from-the-example\n')
  expect(site.read('kept')).toBe('mine')

  const stored = Object.values(sandbox.state)
    .slice(0, 2)
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true })
        .filter((name) => name.endsWith('.json'))
        .map((name) => readFileSync(join(folder, name), 'utf8')),
    )
  // The record, the cache's entry, and Compose's saved answers.
  expect(stored.length).toBeGreaterThan(2)
  expect([all, ...stored].join()).not.toMatch(new RegExp(`${secret}|from-the-example`))
})

test('a secret in the root, or in a folder that any profile mounts, guards itself', async ({ sandbox }) => {
  const secrets = ['token', 'shared/token'].map((path) => ({ path, value_from: 'RandomSecret' }))
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: secrets }),
    'compose.yaml': { services: { app: idle(), tool: idle({ profiles: ['tools'], volumes: ['./shared:/shared'] }) } },
    'shared/readme': 'x',
  })
  const before = [site.mode('.'), site.mode('shared')]
  await site.up()
  expect(['.', 'shared', 'token', 'shared/token'].map((name) => site.mode(name))).toEqual([...before, 0o600, 0o600])
})

test('lists that are left out are inferred from the model', { tags: 'versions' }, async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ docker_compose_init: ['echo K=v > app.env', 'echo x > key', 'echo ran >> log'] }),
    'compose.yaml': {
      services: {
        app: built({ env_file: 'app.env', secrets: ['key'], volumes: ['data:/data'] }),
        off: built({ profiles: ['off'], volumes: ['unused:/u'] }),
      },
      secrets: { key: { file: 'key' } },
      volumes: { data: {}, unused: {} },
    },
    'app/Dockerfile': dockerfile(),
  })
  const first = await site.up()
  expect(first.kinds).toEqual(['init', 'build', 'up'])
  expect(first.causes).toContain('app.env is missing')
  expect(await sandbox.list('image')).toEqual([`${sandbox.name}-app:latest`])
  expect((await site.up()).cache).toBe('hit')

  site.remove('key')
  expect((await site.up()).causes).toContain('key is missing')
  expect(site.read('log')).toBe('ran\nran\n')
})

test('a dry run prints the plan that then runs, and changes nothing', async ({ sandbox }) => {
  const site = sandbox.site({
    ...databaseSite({ docker_compose_init: ['touch ran'] }, { app: built() }),
    'app/Dockerfile': dockerfile(),
  })
  const before = site.files()
  const plan = await site.reconcile('--dry-run')
  expect(plan.conditions.map(({ reason }) => reason)).toEqual([
    'InitStateMissing',
    'ImageBuildRequired',
    'ServicesNotReady',
    'ReconcileRequired',
  ])
  expect(site.files()).toEqual(before)
  // Only Compose's answers are saved, with their key.
  expect([readdirSync(sandbox.state.cache), readdirSync(sandbox.state.data)]).toEqual([['compose'], ['cache-key']])
  expect(await sandbox.list('container')).toEqual([])

  const run = await site.reconcile()
  expect(run.steps.map(({ milliseconds, ...step }) => step)).toEqual(plan.steps)
})

test('an init that wrote its files and then failed is run again', async ({ sandbox }) => {
  const init = ['echo made > cert', 'test -e mended || exit 7', 'touch finished']
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: 'cert' }], docker_compose_init: init }),
    'compose.yaml': { services: { app: idle() } },
  })
  expect(await site.failure('compose up')).toMatchObject({ code: 'CommandFailed', exitCode: 7 })
  expect(site.has('finished')).toBe(false)
  expect((await site.reconcile('--dry-run')).conditions[0].reason).toBe('InitIncomplete')

  site.write({ mended: '' })
  expect((await site.up()).kinds).toEqual(['init', 'up'])
  expect(site.has('finished')).toBe(true)
})

test('an artifact that init does not make is an error that names it', async ({ sandbox }) => {
  const site = sandbox.site(
    databaseSite({ init_artifacts: [SECRET, { path: 'certs/site.pem' }], docker_compose_init: ['true'] }),
  )
  expect(await site.failure('compose up')).toMatchObject({
    code: 'ArtifactMissing',
    message: 'After init, certs/site.pem is missing.',
  })
  expect(await sandbox.list('container')).toEqual([])
})

test("a folder that Docker left in a file's place is replaced, and only its container recreated", {
  tags: 'versions',
}, async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: 'app.conf', copy_from: 'app.conf.example' }] }),
    'compose.yaml': { services: { app: idle({ volumes: ['./app.conf:/app.conf'] }), other: idle() } },
    'app.conf.example': 'setting',
  })
  mkdirSync(site.path('app.conf'))
  await site.compose('up -d')
  const other = await site.compose('ps -q other')

  expect((await site.up()).causes).toContain('app.conf is a folder')
  expect(await site.exec('app', 'cat /app.conf')).toBe('setting')
  expect(await site.compose('ps -q other')).toBe(other)
})

test('a container gets a replaced artifact even when the run that replaced it failed', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({
      init_artifacts: [{ path: 'cert' }],
      docker_compose_init: ['cat source > cert'],
      images: [{ service: 'app', build_policy: 'Always' }],
      docker_compose_build: ['test ! -e broken', 'docker compose build'],
    }),
    'compose.yaml': { services: { app: built({ volumes: ['./cert:/cert'] }) } },
    'app/Dockerfile': dockerfile(),
    source: 'old',
  })
  await site.up()
  site.remove('cert')
  site.write({ source: 'new', broken: '' })
  await site.failure('compose up')
  site.remove('broken')
  await site.up()
  expect(await site.exec('app', 'cat /cert')).toBe('new')
})

test('an artifact may not leave the checkout through a symlink', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  const outside = sandbox.site({}, 'outside')
  symlinkSync(outside.dir, site.path('secrets'))
  expect((await site.failure('compose up')).code).toBe('ArtifactOutsideCheckout')
  expect(outside.files()).toEqual([])
})

test('a list of words runs with no shell, from the root, wherever up is typed', async ({ sandbox }) => {
  const site = sandbox.site({
    ...databaseSite({ docker_compose_init: [['touch', '$HOME; x'], 'echo "$PWD" > where'] }),
    'deep/er/file': '',
  })
  await site.up({ cwd: site.path('deep/er') })
  expect(site.has('$HOME; x')).toBe(true)
  expect(site.read('where')).toBe(`${site.dir}\n`)
})

test('a program that does not exist fails as it would in a shell', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({ docker_compose_init: [['./absent']] }))
  expect(await site.failure('compose up')).toMatchObject({
    exitCode: 127,
    message: expect.stringContaining('could not be started'),
  })
})

test('--force reruns build and up, but not a finished init', async ({ sandbox }) => {
  const services = {
    app: built(after('job', 'service_completed_successfully')),
    job: script('echo ran >> /out/runs', { volumes: ['./out:/out'] }),
  }
  const site = sandbox.site({ ...databaseSite({}, services), 'app/Dockerfile': dockerfile(), 'out/runs': '' })
  await site.up()
  expect((await site.up()).cache).toBe('hit')
  expect(site.read('out/runs')).toBe('ran\n')
  expect(await site.reconcile('--force')).toMatchObject({ cache: 'bypassed', kinds: ['build', 'up'] })
  expect(site.read('out/runs')).toBe('ran\nran\n')
})

test.for(['with space é, $x', 'CAPITALS'])(
  'a checkout works below the folder "%s"',
  { tags: 'versions' },
  async (parent, { sandbox }) => {
    const files = databaseSite(
      { images: [{ service: 'app', build_policy: 'OnChange' }] },
      { app: built({ volumes: ['./app:/app'] }) },
    )
    const site = sandbox.site({ ...files, 'app/Dockerfile': dockerfile() }, `${parent}/${sandbox.name.toUpperCase()}`)
    expect((await site.up()).project).toEqual({ name: sandbox.name, dir: site.dir })
    expect((await site.up()).cache).toBe('hit')
    site.write({ 'app/Dockerfile': dockerfile('two') })
    expect((await site.up()).kinds).toEqual(['build', 'up'])
    await site.ok('compose clean --yes')
    expect(site.has(SECRET.path)).toBe(false)
  },
)
