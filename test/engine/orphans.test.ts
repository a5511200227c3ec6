import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { idle, lockingDatabase, lockingSite, readRow, startWithRow } from '../support/stacks.js'

const versions = { tags: ['versions'] }

async function states(sandbox) {
  const listed = await sandbox.docker(
    'ps',
    '-a',
    '--format',
    '{{.Names}} {{.State}}',
    '--filter',
    `name=${sandbox.name}`,
  )
  return listed.replaceAll(`${sandbox.name}-`, '').split('\n').sort()
}

function without(files, service) {
  const copy = structuredClone(files)
  delete copy['compose.yaml'].services[service]
  return copy
}

test('anonymous data outlives a branch without its service, a down and a reset', versions, async ({ sandbox }) => {
  const files = lockingSite('', {}, { old: idle(), web: idle({ volumes: ['/uploads'] }) })
  const site = await startWithRow(sandbox.site(files))
  await site.exec('web', 'echo photo > /uploads/file')

  site.write(without(without(files, 'db'), 'old'))
  const plan = await site.reconcile('--dry-run')
  expect(plan.steps[0]).toMatchObject({ kind: 'orphans', cause: 'old, db: no longer in the Compose files' })
  expect((await site.ok('compose up')).stderr).not.toContain('--remove-orphans')
  expect([await states(sandbox), (await site.up()).cache]).toEqual([['db-1 exited', 'web-1 running'], 'hit'])
  site.write(files)
  await site.up()
  expect(await readRow(site)).toBe('precious')

  await site.compose('down')
  expect((await site.up()).kinds).toEqual(['reattach', 'up'])
  await site.ok('compose down')
  await site.ok('compose down -v --dry-run')
  await site.ok('compose up -d db')
  expect([await readRow(site), await states(sandbox)]).toEqual(['precious', ['db-1 running']])

  const { kept } = await site.reconcile('--reset-init --yes')
  expect([kept.length, await readRow(site), await site.exec('web', 'cat /uploads/file')]).toEqual([1, 'none', 'photo'])

  await site.ok('compose down -v')
  await site.up()
  expect(await site.exec('web', 'ls /uploads')).toBe('')
})

test('anonymous data returns after a branch that keeps it elsewhere', versions, async ({ sandbox }) => {
  const site = await startWithRow(sandbox.site(lockingSite('')))
  for (const branch of [lockingSite('data'), lockingSite('', {}, { db: idle({ volumes: ['/var/lib/mysql'] }) })]) {
    site.write(branch)
    await site.up()
    site.write(lockingSite(''))
    expect([(await site.up()).kinds, await readRow(site)]).toEqual([['reattach', 'up'], 'precious'])
  }
  expect((await site.up()).cache).toBe('hit')
})

test('a renamed service never runs beside its old self, and can take its container_name', async ({ sandbox }) => {
  const filesFor = (service) => {
    const files = without(lockingSite('data'), 'db')
    const config = lockingDatabase('data', { container_name: `${sandbox.name}-fixed` })
    files['compose.yaml'].services[service] = { ...config, volumes: [...config.volumes, '/extra'] }
    return files
  }
  const site = await startWithRow(sandbox.site(filesFor('db')))
  await site.exec('db', 'echo more > /extra/file')
  site.write(filesFor('postgres'))
  await site.ok('compose up -d postgres')
  expect(await states(sandbox)).toEqual(['db-1 created', 'fixed running'])
  site.write(filesFor('db'))
  await site.up()
  expect([await readRow(site), await site.exec('db', 'cat /extra/file')]).toEqual(['precious', 'more'])
})

test('containers of other files and profiles stay, until --remove-orphans is typed', versions, async ({ sandbox }) => {
  const files = lockingSite('data', {}, { tool: idle({ profiles: ['tools'] }), old: idle() })
  const site = sandbox.site({
    ...files,
    'compose.dev.yaml': { services: { dev: idle() } },
    '.env': 'COMPOSE_IGNORE_ORPHANS=true\n',
  })
  await site.up()
  await site.compose('-f compose.yaml -f compose.dev.yaml up -d dev')
  await site.compose('up -d tool')
  site.write(without(files, 'old'))
  await site.up()
  expect(await states(sandbox)).toEqual(['db-1 running', 'dev-1 running', 'old-1 running', 'tool-1 running'])

  site.remove('.env')
  await site.reconcile('--force')
  expect(await states(sandbox)).toEqual(['db-1 running', 'dev-1 running', 'tool-1 running'])
  await site.ok('compose up --remove-orphans')
  expect(await states(sandbox)).toEqual(['db-1 running', 'tool-1 running'])
  expect((await site.json('compose up --remove-orphans')).cache).toBe('hit')
})
