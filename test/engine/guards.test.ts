import { mkdirSync, renameSync, symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { databaseSite, freePort, idle, listenOnLoopback, SECRET } from '../support/stacks.js'

const ENV = { path: '.env', copy_from: '.env.example' }

async function startedSite(sandbox, files = databaseSite(), path = `first/${sandbox.name}`) {
  const site = sandbox.site(files, path)
  await site.up()
  await site.exec('db', 'echo precious > /data/file')
  return site
}

test.for([
  ['running', () => {}],
  ['down to its volumes', (site) => site.compose('down')],
])("a second checkout cannot take a first one's project that is %s", async ([, arrange], { sandbox }) => {
  const first = await startedSite(sandbox)
  await arrange(first)
  const second = sandbox.site(databaseSite(), `second/${sandbox.name}`)
  for (const command of ['clean --yes', 'reconcile --reset-init --yes']) {
    const { code, message, advice } = await second.failure(`compose ${command}`)
    expect([code, message, advice[0]]).toEqual([
      'ProjectNameTaken',
      expect.stringContaining(first.dir),
      expect.stringContaining('sitectl up'),
    ])
  }
  expect(second.has(SECRET.path)).toBe(false)

  const outcomes = await Promise.all([first.up(), second.up()])
  expect(outcomes.map(({ project }) => project.name)).toEqual([sandbox.name, `${sandbox.name}-2`])
  expect(await first.exec('db', 'cat /data/file')).toBe('precious')
})

test('a name is free once its project is gone, and then belongs to the newcomer', async ({ sandbox }) => {
  const first = await startedSite(sandbox)
  await first.compose('down -v')
  const second = await startedSite(sandbox, databaseSite(), `second/${sandbox.name}`)
  await second.compose('down')
  expect((await first.up()).project.name).toBe(`${sandbox.name}-2`)
  expect((await second.up()).project.name).toBe(sandbox.name)
})

test('the name is judged after .env is copied, and before any command runs', async ({ sandbox }) => {
  await startedSite(sandbox)
  const files = databaseSite({ init_artifacts: [SECRET, ENV], docker_compose_init: ['docker compose config > ran'] })
  const clashing = sandbox.site(
    { ...files, '.env.example': `COMPOSE_PROJECT_NAME=${sandbox.name}\n` },
    `${sandbox.name}-other`,
  )
  await clashing.up()
  expect(clashing.read('ran')).toContain(`name: ${sandbox.name}-other\n`)

  const renamed = sandbox.site(
    { ...files, '.env.example': `COMPOSE_PROJECT_NAME=${sandbox.name}-2\n` },
    `second/${sandbox.name}`,
  )
  expect((await renamed.up()).project.name).toBe(`${sandbox.name}-2`)
})

test('a git worktree is a checkout of its own, also inside the first', async ({ sandbox }) => {
  const files = databaseSite()
  files['compose.yaml'].name = sandbox.name
  const site = sandbox.site(files)
  for (const args of ['init -q', 'add .', 'commit -qm first', 'worktree add -q trees/feature']) await site.git(args)
  const tree = sandbox.site({}, `${sandbox.name}/trees/feature`)
  await tree.up()
  expect((await site.failure('compose clean --yes')).message).toContain(tree.dir)
  await tree.ok('compose clean --yes')
  expect([tree.has(SECRET.path), tree.has('compose.yaml')]).toEqual([false, true])
})

test('a Compose file outside the checkout does not make the project foreign', async ({ sandbox }) => {
  sandbox.site({ 'stack.yaml': { name: sandbox.name, services: { db: idle() } } }, 'stacks')
  const site = sandbox.site({
    'sitectl.yaml': databaseSite()['sitectl.yaml'],
    '.env': 'COMPOSE_FILE=../stacks/stack.yaml\n',
  })
  await site.up()
  expect((await site.reconcile('--force')).kinds).toEqual(['up'])
})

test('a changed name points to the earlier data, whose secrets then outlive a clean', async ({ sandbox }) => {
  const site = await startedSite(sandbox)
  site.write({ '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}-new\n` })
  const { stderr } = await site.ok('compose up')
  expect(stderr.match(/Warning: .*/g)).toEqual([expect.stringContaining(`not gone: it is in ${sandbox.name}_data.`)])
  await site.ok('compose clean --yes')
  expect([await sandbox.list('volume'), site.has(SECRET.path)]).toEqual([[`${sandbox.name}_data`], true])
})

test('a moved checkout is adopted with its data and its guards', async ({ sandbox }) => {
  const old = await startedSite(sandbox, databaseSite({}, { plain: idle() }))
  const ids = (await old.compose('ps -q')).split('\n')
  renameSync(`${sandbox.root}/first`, `${sandbox.root}/moved`)
  // As Docker does for a bind mount when it restarts a container.
  mkdirSync(old.path('secrets'), { recursive: true })
  const site = sandbox.site({}, `moved/${sandbox.name}`)

  const secret = site.read(SECRET.path)
  site.remove(SECRET.path)
  expect((await site.failure('compose up')).code).toBe('SecretLost')
  site.write({ [SECRET.path]: secret })

  expect((await site.up()).causes).toContain('db, plain: started before the checkout moved')
  expect((await site.compose('ps -q')).split('\n').filter((id) => ids.includes(id))).toEqual([])
  expect(await site.exec('db', 'cat /data/file')).toBe('precious')
  expect((await site.up()).cache).toBe('hit')
})

test('a symlink leads to the same checkout, unless plain Compose has put the data under its name', async ({
  sandbox,
}) => {
  const site = sandbox.site({ ...databaseSite(), [SECRET.path]: 'mine' })
  const link = { cwd: `${site.dir}-link` }
  symlinkSync(site.dir, link.cwd)
  await site.compose('up -d', link)
  expect(await site.failure('compose up', link)).toMatchObject({
    code: 'ProjectNamedAfterLink',
    stderr: expect.stringContaining(`=${sandbox.name}-link`),
  })

  await site.compose('down -v', link)
  expect((await site.up(link)).project).toEqual({ name: sandbox.name, dir: site.dir })
  expect((await site.up()).cache).toBe('hit')
})

test('a lost secret stops everything while its data survives', async ({ sandbox }) => {
  const files = databaseSite({ init_artifacts: [SECRET, ENV] })
  const site = await startedSite(sandbox, { ...files, '.env.example': `COMPOSE_PROJECT_NAME=${sandbox.name}-named\n` })
  site.remove('secrets')
  site.remove('.env')
  const before = site.files()
  const { code, advice } = await site.failure('compose reconcile --force')
  expect([code, advice.join()]).toEqual([
    'SecretLost',
    expect.stringMatching(/Get secrets.password back.*--new-secrets.*--reset-init/),
  ])
  expect(site.files()).toEqual(before)

  await site.reconcile('--new-secrets')
  expect(await site.exec('db', 'cat /data/file /run/secrets/password')).toBe(`precious\n${site.read(SECRET.path)}`)
})

test('the data of a profile that is not active guards its secret too', async ({ sandbox }) => {
  const files = databaseSite({}, { other: idle() })
  files['compose.yaml'].services.db.profiles = ['db']
  const site = sandbox.site(files)
  await site.up({ env: { COMPOSE_PROFILES: 'db' } })
  site.remove(SECRET.path)
  expect((await site.failure('compose up')).code).toBe('SecretLost')
  await site.reconcile('--reset-init --yes')
  expect([await sandbox.list('volume'), site.has(SECRET.path)]).toEqual([[], true])
})

test('a secret is simply made again when no data needs the old one', async ({ sandbox }) => {
  const site = await startedSite(sandbox)
  site.write(databaseSite({ init_artifacts: [SECRET, { path: 'secrets/added', value_from: 'RandomSecret' }] }))
  expect((await site.up()).kinds).toEqual(['init', 'up'])
  await site.compose('down -v')
  site.remove('secrets')
  expect((await site.up()).kinds).toEqual(['init', 'up'])
})

test('with fixed_ports, a taken port is reported with its holder, and works once it is free', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const port = await freePort()
  const holder = `${sandbox.name}-holder`
  await sandbox.docker('run', '-d', '--name', holder, '-p', `127.0.0.1:${port}:80`, 'busybox', 'sleep', '999')
  const site = sandbox.site(databaseSite({ fixed_ports: true }, { web: idle({ ports: [`127.0.0.1:${port}:80`] }) }))
  for (const _attempt of [1, 2]) {
    expect((await site.failure('compose up')).message).toBe(
      `The site cannot start. web: port ${port} is taken by the container ${holder}`,
    )
  }
  await sandbox.docker('rm', '-f', holder)
  expect((await site.up()).urls).toEqual([{ service: 'web', url: `http://localhost:${port}` }])
})

test('a port that a program holds is reported too', async ({ sandbox }) => {
  const { server, port } = await listenOnLoopback()
  // Nothing is certain about a command of the definition's own, so here the start itself finds the port taken.
  const ownUp = { fixed_ports: true, docker_compose_up: ['docker compose up -d web db'] }
  const site = sandbox.site(databaseSite(ownUp, { web: idle({ ports: [`127.0.0.1:${port}:80`] }) }))
  const { message } = await site.failure('compose up').finally(() => server.close())
  expect(message).toBe(`The site did not start. web: port ${port} is taken by another program`)
})

test.for(['managed', 'unmanaged'])(
  'a piped y does not let Compose wipe a volume (%s)',
  { tags: 'versions' },
  async (kind, { sandbox }) => {
    const site = await startedSite(sandbox)
    const files = databaseSite()
    files['compose.yaml'].volumes.data = { labels: { changed: 'yes' } }
    site.write(files)
    if (kind === 'unmanaged') site.remove('sitectl.yaml')
    await site.ok('compose up', { input: 'y\n'.repeat(10) })
    expect(await site.exec('db', 'cat /data/file')).toBe('precious')
  },
)
