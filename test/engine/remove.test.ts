import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, databaseSite, definition, dockerfile, idle, SECRET } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const SAVING = { env: { SITECTL_SNAPSHOTS: undefined } }

const targets = ({ steps }) => steps.flatMap(({ kind, targets }) => (kind === 'snapshot' ? [] : targets))
const names = async (folder) => (await folder.json('list')).sites.map(({ name }) => name)
const objects = async (sandbox) =>
  (await Promise.all(['container', 'volume', 'network', 'image'].map((kind) => sandbox.list(kind)))).flat()
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? [join(entry.parentPath, entry.name)] : [],
  )
const hasImage = (sandbox, id) =>
  sandbox.docker('image', 'inspect', id).then(
    () => true,
    () => false,
  )

function builtSite(sandbox, more = {}) {
  return {
    'sitectl.yaml': definition({ images: [{ service: 'app', build_policy: 'OnChange' }] }),
    'compose.yaml': { services: { app: built({ volumes: ['data:/data'], ...more }) }, volumes: { data: {} } },
    'app/Dockerfile': dockerfile(sandbox.name),
  }
}

test('a site whose folder was deleted goes whole, and its data comes back', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const { name } = sandbox
  const home = sandbox.site({}, 'home')
  const files = builtSite(sandbox, { volumes: ['data:/data', '/anonymous'] })
  const site = sandbox.site(files)
  await site.git('init -q')
  await site.ok(`config set-context shop --project-dir ${site.dir}`)
  await site.up()
  await site.exec('app', 'echo precious > /data/file')
  const anonymous = await sandbox.docker('inspect', '-f', '{{range .Mounts}}{{.Name}} {{end}}', `${name}-app-1`)
  // A copy of the site runs the same image under its own name.
  const copy = `${name}-copy`
  await sandbox.docker('tag', `${name}-app`, `${copy}-app`)
  await sandbox.docker('create', '--name', copy, `${copy}-app`)
  site.remove('.')

  const [{ size }] = (await home.json('list --size')).sites
  expect([size.data, size.images > 0, size.snapshots]).toEqual([9, true, 0])
  expect((await home.failure('remove shop')).code).toBe('ConfirmationRequired')
  const plan = await home.json('remove shop --dry-run', SAVING)
  expect(await sandbox.docker('inspect', '-f', '{{.State.Running}}', `${name}-app-1`)).toBe('true')

  const { stdout, stderr } = await home.ok('remove shop --yes --json', SAVING)
  expect(targets(JSON.parse(stdout))).toEqual(targets(plan))
  expect(await objects(sandbox)).toEqual([copy, `${copy}-app:latest`])
  const volumes = (await sandbox.docker('volume', 'ls', '-q')).split('\n')
  expect(
    anonymous
      .trim()
      .split(' ')
      .filter((each) => volumes.includes(each)),
  ).toEqual([])
  expect(await names(home)).toEqual([])
  const state = [...filesIn(sandbox.state.data), ...filesIn(sandbox.state.cache)]
  // What stays is the snapshot, and what all sites share.
  expect(state.filter((file) => !/\/(snapshots\/|cache-key$|compose\/\w+\.json$)/.test(file))).toEqual([])

  const [, folder, snapshot] = /sitectl snapshot import (\S+) && sitectl snapshot restore (\S+)/.exec(stderr)
  const again = sandbox.site(files, `${name}-again`)
  await again.ok(`snapshot import ${folder}`)
  await again.ok(`snapshot restore ${snapshot} --yes`)
  expect(await again.exec('app', 'cat /data/file')).toBe('precious')

  expect((await home.json('prune --yes')).steps).toEqual([])
  const note = join(folder, '../.removed.json')
  const removedAt = new Date(Date.now() - 31 * 24 * 3600 * 1000).toISOString()
  writeFileSync(note, JSON.stringify({ ...JSON.parse(readFileSync(note, 'utf8')), removedAt }))
  expect(targets(await home.json('prune --yes'))).toEqual([snapshot])
  expect(existsSync(join(folder, '..'))).toBe(false)
})

test('remove keeps the folder, asks for the phrase, and can be undone after a move', async ({ sandbox }) => {
  const { name } = sandbox
  const first = sandbox.site({ ...databaseSite({}, { app: built() }), 'app/Dockerfile': dockerfile(name) })
  await first.up()
  await first.exec('db', 'echo precious > /data/file')
  const secret = first.read(SECRET.path)
  renameSync(first.dir, `${first.dir}-moved`)
  const site = sandbox.site({}, `${name}-moved`)

  const terminal = inTerminal(sandbox.site({}, 'home'), `remove ${name}`, SAVING)
  await terminal.see(`Type "delete ${name}"`)
  expect(terminal.screen()).toContain(`${name}-app:latest`)
  terminal.type(`delete ${name}\r`)
  expect(await terminal.exitCode(), terminal.screen()).toBe(0)
  expect([await objects(sandbox), await names(site)]).toEqual([[], []])
  expect([site.has('compose.yaml'), site.has(SECRET.path)]).toEqual([true, false])

  await site.ok('undo --yes')
  expect([await site.exec('db', 'cat /data/file'), site.read(SECRET.path)]).toEqual(['precious', secret])
})

test('prune takes deleted sites and replaced builds, and nothing else', { tags: 'versions' }, async ({ sandbox }) => {
  const { name } = sandbox
  const home = sandbox.site({}, 'home')
  const plain = {
    'sitectl.yaml': definition(),
    'compose.yaml': {
      services: { app: idle({ volumes: ['data:/data'], network_mode: 'none' }) },
      volumes: { data: {} },
    },
  }
  const live = sandbox.site(builtSite(sandbox, { network_mode: 'none' }), `${name}-live`)
  const paths = [`${name}-deleted`, `${name}-moved`, `${name}-no-git`, `disk/${name}-unplugged`]
  const [deleted, moved, noGit, unplugged] = paths.map((path) => sandbox.site(plain, path))
  await moved.git('init -q')
  await deleted.up({ env: { COMPOSE_PROJECT_NAME: `${name}-deleted-before` } })
  await Promise.all([live, deleted, moved, noGit, unplugged].map((site) => site.up()))
  const old = await sandbox.docker('image', 'inspect', '-f', '{{.Id}}', `${name}-live-app`)
  live.write({ 'app/Dockerfile': dockerfile(`${name}-two`) })
  await live.up()
  await sandbox.docker('volume', 'create', '--label', `com.docker.compose.project=${name}-x`, `${name}-x_data`)
  deleted.remove('.')
  renameSync(moved.dir, home.path('far-away'))
  renameSync(noGit.dir, home.path('further-away'))
  home.remove('../disk')
  const before = await objects(sandbox)

  const { kept, sites } = await home.json('prune --yes')
  expect(sites.map((site) => site.name)).toEqual([`${name}-deleted`])
  expect(kept.map(({ target }) => target)).toEqual([`${name}-moved`, `${name}-no-git`, `${name}-unplugged`])
  expect(await objects(sandbox)).toEqual(before.filter((each) => !each.includes('-deleted')))
  expect(await hasImage(sandbox, old)).toBe(false)
  expect((await live.up()).kinds).toEqual([])
})

test('a gone site leaves its project to the checkout that has it now', async ({ sandbox }) => {
  const home = sandbox.site({}, 'home')
  const files = { 'sitectl.yaml': definition(), 'compose.yaml': { services: { app: idle({ network_mode: 'none' }) } } }
  const [first, second] = ['a', 'b'].map((parent) => sandbox.site(files, `${parent}/${sandbox.name}`))
  await first.up()
  await first.compose('down')
  first.remove('.')
  await second.up()

  const { code, details } = await home.failure(`remove ${sandbox.name} --yes`)
  expect([code, details.length]).toEqual(['AmbiguousName', 2])
  const { kept } = await home.json(`remove ${first.dir} --yes`)
  expect(kept).toMatchObject([{ kind: 'project', reason: expect.stringContaining(second.dir) }])
  expect((await home.json('list')).sites).toMatchObject([{ dir: second.dir, state: 'running' }])
})

test('data under an earlier name keeps the record, and is then a site to remove', async ({ sandbox }) => {
  const { name } = sandbox
  const site = sandbox.site(databaseSite())
  await site.up({ env: { COMPOSE_PROJECT_NAME: `${name}-before` } })
  await site.up()

  await site.ok(`remove ${name} --yes`)
  expect([await sandbox.list('volume'), site.has(SECRET.path)]).toEqual([[`${name}-before_data`], true])
  expect(await names(site)).toEqual([`${name}-before`])
  await site.ok(`remove ${name}-before --yes`)
  expect([await objects(sandbox), await names(site), site.has(SECRET.path)]).toEqual([[], [], false])
})
