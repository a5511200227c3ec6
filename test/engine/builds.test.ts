import { statSync, utimesSync } from 'node:fs'
import { expect } from 'vitest'
import { walk } from '../../src/lib/file-tree.js'
import { contextFilter } from '../../src/site/images/dockerignore.js'
import { test } from '../support/sandbox.js'
import { built, definition, dockerfile, idle } from '../support/stacks.js'

const COPYING = 'FROM busybox\nCOPY . /src\n'

function siteWith(sandbox, image, files = {}, fields = {}) {
  return sandbox.site({
    'sitectl.yaml': definition({ images: [{ service: 'app', ...image }], ...fields }),
    'compose.yaml': { services: { app: built() } },
    'app/Dockerfile': COPYING,
    'app/main': 'one',
    ...files,
  })
}

test('IfNotPresent follows the build section, also from A to B and back, but not the sources', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const site = siteWith(
    sandbox,
    {},
    {
      'compose.yaml': { services: { app: built({ build: { context: 'app', args: ['V=${V}'] } }) } },
      'app/Dockerfile': 'FROM busybox\nARG V\nRUN echo $V > /built\nCOPY main /\n',
    },
  )
  for (const V of ['A', 'B', 'A']) {
    expect((await site.up({ env: { V } })).kinds).toEqual(['build', 'up'])
    expect(await site.exec('app', 'cat /built')).toBe(V)
  }
  site.write({ 'app/main': 'two' })
  expect((await site.up({ env: { V: 'A' } })).cache).toBe('hit')
})

test('an image with no record is trusted, and one with another id is stale', async ({ sandbox }) => {
  const site = siteWith(sandbox, {})
  await site.compose('build')
  expect((await site.up()).kinds).toEqual(['up'])
  await sandbox.docker('tag', 'busybox', `${sandbox.name}-app`)
  expect((await site.up()).causes).toContain('is not the one that was built for app')
  expect(await site.exec('app', 'cat /src/main')).toBe('one')
})

test('only the services that need it are built', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { app: built(), other: built({ build: 'other' }) } },
    'app/Dockerfile': dockerfile(),
    'other/Dockerfile': dockerfile(),
  })
  await site.up()
  site.write({ 'other/Dockerfile': dockerfile('two') })
  expect((await site.up()).steps[0].commands).toEqual([['docker', 'compose', 'build', 'other']])
})

test('Always builds on every run, without making the condition false', async ({ sandbox }) => {
  const site = siteWith(sandbox, { build_policy: 'Always' })
  await site.up()
  site.write({ 'app/main': 'two' })
  expect((await site.reconcile('--dry-run')).conditions.map(({ status }) => status)).toEqual([
    'True',
    'True',
    'True',
    'True',
  ])
  expect(await site.up()).toMatchObject({ cache: 'bypassed', kinds: ['build', 'up'] })
  expect(await site.exec('app', 'cat /src/main')).toBe('two')
})

test('Never builds nothing, not even through up', { tags: 'versions' }, async ({ sandbox }) => {
  const site = siteWith(sandbox, { build_policy: 'Never' })
  await site.failure('compose up')
  expect(await sandbox.list('image')).toEqual([])
  await site.compose('build')
  expect((await site.reconcile('--force')).kinds).toEqual(['up'])
})

test('a failed build leaves the running containers alone', async ({ sandbox }) => {
  const site = siteWith(sandbox, {})
  await site.up()
  const id = await site.compose('ps -q')
  site.write({ 'app/Dockerfile': 'FROM busybox\nCOPY absent /\n' })
  expect((await site.failure('compose up')).code).toBe('CommandFailed')
  expect(await site.compose('ps -q')).toBe(id)
})

test("a definition's commands can build the image of a service without a build section", async ({ sandbox }) => {
  const image = `${sandbox.name}:made`
  const files = { 'compose.yaml': { services: { app: idle({ image }) } } }
  const site = siteWith(sandbox, {}, files, {
    docker_compose_build: [`test ! -e ready || docker tag busybox ${image}`],
  })
  expect(await site.failure('compose up')).toMatchObject({
    code: 'ImageMissing',
    message: expect.stringContaining(image),
  })

  site.write({ 'compose.override.yml': { services: { app: { image: 'busybox' } } } })
  expect((await site.up()).kinds).toEqual(['up'])

  site.remove('compose.override.yml')
  site.write({ ready: '' })
  expect((await site.up()).kinds).toEqual(['build', 'up'])
})

test('OnChange rebuilds for what the build can read, and for nothing else', async ({ sandbox }) => {
  const site = siteWith(
    sandbox,
    { build_policy: 'OnChange' },
    { 'app/.dockerignore': 'logs\n!logs/keep\n', 'app/logs/keep': 'a' },
  )
  const kindsAfter = async (change) => {
    change()
    return (await site.up()).kinds.join()
  }
  await site.up()
  expect(await kindsAfter(() => site.write({ 'app/logs/new': 'x', outside: 'x' }))).toBe('')
  expect(await kindsAfter(() => site.write({ 'app/main': 'one' }))).toBe('')
  expect(await kindsAfter(() => site.write({ 'app/logs/keep': 'b' }))).toBe('build,up')

  const { atime, mtime } = statSync(site.path('app/main'))
  site.write({ 'app/main': 'two' })
  expect(await kindsAfter(() => utimesSync(site.path('app/main'), atime, mtime))).toBe('build,up')
  expect(await site.exec('app', 'cat /src/main /src/logs/*')).toBe('twob')
  expect(await kindsAfter(() => site.remove('app/main'))).toBe('build,up')
})

test('inputs narrow what OnChange watches', async ({ sandbox }) => {
  const site = siteWith(sandbox, { build_policy: 'OnChange', inputs: ['app/lib/**'] }, { 'app/lib/a': 'a' })
  await site.up()
  site.write({ 'app/main': 'two' })
  expect((await site.up()).cache).toBe('hit')
  site.write({ 'app/lib/deep/.b': 'b' })
  expect((await site.up()).kinds).toEqual(['build', 'up'])
})

test('OnChange builds when in doubt, and an edit made during a build is not lost', async ({ sandbox }) => {
  const build = ['docker compose build', 'test -e edited || { touch edited; echo two > app/main; }']
  const site = siteWith(sandbox, { build_policy: 'OnChange' }, {}, { docker_compose_build: build })
  await site.compose('build')
  const plan = await site.reconcile('--dry-run')
  expect([plan.conditions[1].status, plan.kinds]).toEqual(['True', ['build', 'up']])
  await site.up()
  expect((await site.up()).kinds).toEqual(['build', 'up'])
  expect(await site.exec('app', 'cat /src/main')).toBe('two')
})

test('the files that OnChange watches are those that the builder really gets', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const rules = [
    'c++',
    '**.log',
    '!**.kept.log',
    '(a|b)',
    'x{2}',
    '$var',
    'docs/**',
    '!docs/a/b.keep',
    '**/cache',
    'lib**.so',
    '[0-9]?',
    '[^a-y]z',
    'a\\*',
    'd.t',
    '*/*.tmp',
  ]
  const names = [
    'c++/x',
    'p/a.log',
    'p/a.kept.log',
    'cc',
    'a',
    '(a|b)',
    'xx',
    'x{2}',
    '$var',
    'docs/a/b.keep',
    'docs/a/c',
    'p/q/cache/r',
    'cached',
    'lib/z.so',
    'libz.so',
    '12',
    '123',
    'zz',
    'az',
    'a*',
    'ab',
    'dot',
    'd.t',
    'p/q.tmp',
    'q.tmp',
    'constructor',
  ]
  const site = siteWith(
    sandbox,
    {},
    { ...Object.fromEntries(names.map((name) => [`app/${name}`, 'x'])), 'app/.dockerignore': rules.join('\n') },
  )
  await site.up()
  const context = site.path('app')
  const watched = [...walk(context, contextFilter(context, undefined, false))].filter(({ stats }) => stats.isFile())
  const copied = (await site.exec('app', 'cd /src; find . -type f')).split('\n')
  expect(watched.map(({ path }) => path.replace(context, '.')).sort()).toEqual(copied.sort())
})
