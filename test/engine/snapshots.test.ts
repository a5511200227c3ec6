import { readdirSync, renameSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, idle, lockingSite, PGDATA, readRow, SECRET, startWithRow } from '../support/stacks.js'

const ENV = { path: '.env', copy_from: '.env.example' }
const writeRow = (site, text) => site.exec('db', `echo ${text} > ${PGDATA}/row`)
const listed = async (site) => (await site.json('snapshot list')).snapshots

/** A site with a store of each kind, and automatic snapshots on. */
function siteWithStores(sandbox, fields = {}, path = undefined) {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const web = idle({
    volumes: ['/uploads', './files:/files', '/app/node_modules'],
    environment: ['A=${A:?}'],
    ...after('db'),
  })
  const files = lockingSite(
    'data',
    { init_artifacts: [SECRET, ENV], data_folders: ['files'], ...fields },
    { web, other: idle() },
  )
  return sandbox.site({ ...files, '.env.example': 'A=1\n' }, path)
}

async function fill(site, text) {
  await writeRow(site, text)
  await site.exec('web', `rm -f /uploads/* /files/*; touch /uploads/${text} /files/${text}`)
}

const contents = async (site) => `${await readRow(site)} ${await site.exec('web', 'echo $(ls /uploads; ls /files)')}`

test('save stops only the writers, restore replaces, and a second undo takes the first back', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const site = siteWithStores(sandbox)
  await site.up()
  await fill(site, 'one')
  const startedAt = () => sandbox.docker('inspect', '-f', '{{.State.StartedAt}}', `${sandbox.name}-other-1`)
  const before = await startedAt()
  const { snapshot } = await site.json('snapshot save first')
  expect(snapshot).toMatchObject({ name: 'first', automatic: false, stores: ['data', 'web:/uploads', 'files'] })
  expect([await startedAt(), await contents(site)]).toEqual([before, 'one one one'])

  await fill(site, 'two')
  expect((await site.failure('snapshot restore first')).code).toBe('ConfirmationRequired')
  expect((await site.json('snapshot restore first --dry-run')).steps.map(({ kind }) => kind)).toEqual([
    'snapshot',
    'restore',
  ])
  await site.ok('snapshot restore first --yes')
  expect(await contents(site)).toBe('one one one')
  await site.ok('undo --yes')
  expect(await contents(site)).toBe('two two two')
  await site.ok('undo --yes')
  expect(await contents(site)).toBe('one one one')

  const [, middle, oldest] = await listed(site)
  await site.ok(`snapshot restore ${oldest.name} --only files --yes`)
  expect([await contents(site), (await site.up()).cache]).toEqual(['one one two', 'hit'])
  await site.ok(`snapshot delete ${middle.name}`)
  expect((await listed(site)).map(({ automatic }) => automatic)).toEqual([true, true, true, false])
})

test('a clean, a reset and a down -v can be undone, also after a move', async ({ sandbox }) => {
  const old = siteWithStores(sandbox)
  await old.up()
  await fill(old, 'one')
  expect((await old.json('compose clean --dry-run')).steps[0].kind).toBe('snapshot')
  const { stderr } = await old.ok('compose clean --yes')
  expect(stderr).toMatch(/sitectl undo\n.*sitectl snapshot delete clean-/)
  expect([old.has(SECRET.path), old.has('.env'), await sandbox.list('volume')]).toEqual([false, false, []])

  renameSync(old.dir, `${old.dir}-new`)
  const site = sandbox.site({}, `${sandbox.name}-new`)
  await site.ok('undo')
  expect([await contents(site), site.mode('secrets')]).toEqual(['one one one', 0o700])
  for (const command of ['compose reconcile --reset-init --yes', 'compose down -v']) {
    await site.ok(command)
    await site.ok('undo --yes')
    expect(await contents(site), command).toBe('one one one')
  }
  const names = await listed(site)
  await site.ok('compose down -v --no-snapshot')
  expect(await listed(site)).toEqual(names)
})

test('what an undo cannot bring back is named, and its snapshot is not pruned', async ({ sandbox }) => {
  const site = siteWithStores(sandbox)
  await site.up()
  await fill(site, 'one')
  await site.ok('compose down -v')
  await site.ok('compose clean --yes')
  const { elsewhere } = await site.json('undo --yes')
  expect(elsewhere).toEqual([{ snapshot: expect.stringMatching(/^wipe-/), stores: ['data', 'web:/uploads'] }])
  for (const _round of [1, 2]) await site.ok('undo --yes')
  await site.ok(`snapshot restore ${elsewhere[0].snapshot} --only data --only web:/uploads --yes`)
  expect(await contents(site)).toBe('one one one')
})

test('a database that Compose gave a new anonymous volume gets its data back', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const site = await startWithRow(sandbox.site(lockingSite('')))
  await site.ok('compose up -d -V --force-recreate')
  await site.ok('undo --yes')
  expect(await readRow(site)).toBe('precious')

  await site.compose('down')
  await site.compose('up -d')
  const [, store] = /--only (\S+)/.exec((await site.ok('up')).stderr)
  await site.ok('compose clean --yes')
  expect([(await site.json('undo')).skipped, await readRow(site)]).toEqual([[], 'none'])
  await site.ok(`snapshot save earlier --only ${store}`)
  await site.ok('snapshot restore earlier --yes')
  expect(await readRow(site)).toBe('precious')
})

test("a new clone is told of a deleted checkout's snapshots", async ({ sandbox }) => {
  const old = await startWithRow(sandbox.site(lockingSite('data')))
  const git = 'git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first'
  await old.spawn('sh', ['-c', `${git} && git clone -q . ../${sandbox.name}-new`], { reject: true })
  await old.ok('snapshot save mine')
  await old.ok('compose clean --yes')
  rmSync(old.dir, { recursive: true })
  const site = sandbox.site({}, `${sandbox.name}-new`)
  await site.ok((await site.ok('snapshot list')).stdout.split('To use one here: sitectl ')[1])
  await site.ok('snapshot restore mine')
  expect(await readRow(site)).toBe('precious')
})

test("a colleague's export brings the data and the secret that opens it", async ({ sandbox }) => {
  const mine = siteWithStores(sandbox)
  await mine.up()
  await fill(mine, 'mine')
  await mine.compose('down')
  mine.write({ 'compose.yaml': 'broken: [' })
  await mine.ok('snapshot save handed')
  expect((await mine.ok('snapshot export handed ../handed.tar')).stderr).toContain('secrets')

  const theirs = siteWithStores(sandbox, {}, `${sandbox.name}-theirs`)
  await theirs.up()
  await theirs.ok('snapshot import ../handed.tar')
  await theirs.ok('snapshot restore handed --yes')
  expect([await contents(theirs), theirs.read(SECRET.path)]).toEqual(['mine mine mine', mine.read(SECRET.path)])
})

test('a database on another image, and init over existing data, are saved first', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const fields = { init_artifacts: [SECRET, { path: 'marker' }], docker_compose_init: ['echo x > marker'] }
  const site = await startWithRow(sandbox.site(lockingSite('data', fields)))
  expect(await listed(site)).toEqual([])
  site.remove('marker')
  expect((await site.up()).kinds).toEqual(['snapshot', 'init', 'up'])

  const image = `${sandbox.name}-db:2`
  await site.spawn('docker', ['build', '-t', image, '-'], {
    input: `FROM busybox\nENV V=${sandbox.name}\n`,
    reject: true,
  })
  await site.ok(`image set --image db=${image}`)
  expect((await site.reconcile('--dry-run')).causes).toContain('before db may start on another image')
  await site.up()
  await writeRow(site, 'converted')
  expect((await site.ok('undo --yes')).stdout).toContain('sitectl image set --image db=busybox')
  expect(await site.compose('ps -q')).toBe('')
  await site.ok('image clear')
  expect([(await site.up()).kinds, await readRow(site)]).toEqual([['up'], 'precious'])
})

test('a down saves a database whose data is anonymous, and a site with no data saves nothing', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const site = await startWithRow(sandbox.site(lockingSite('')))
  await site.ok('compose down')
  expect(await listed(site)).toMatchObject([{ cause: 'before down', stores: [`db:${PGDATA}`] }])

  const empty = sandbox.site(
    lockingSite('data', {}, { db: idle({ volumes: ['data:/data'] }) }),
    `${sandbox.name}-empty`,
  )
  await empty.up()
  await empty.ok('compose clean --yes')
  expect([await listed(empty), (await empty.failure('undo')).code]).toEqual([[], 'SnapshotMissing'])
  expect(readdirSync(`${sandbox.state.data}/snapshots`)).toHaveLength(1)
})

test('data is saved before a down -v on a branch that has no definition', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const files = lockingSite('data')
  const site = await startWithRow(sandbox.site(files))
  site.remove('sitectl.yaml')
  await site.ok('down -v')
  site.write(files)
  await site.ok('undo --yes')
  expect(await readRow(site)).toBe('precious')
})
