import { expect } from 'vitest'
import { offlineTest, test } from '../support/sandbox.js'
import { spyOnDocker } from '../support/spy.js'
import { after, definition, idle, script } from '../support/stacks.js'

const rows = async (folder, options) =>
  (await folder.json('list', options)).sites.map(({ name, state, plugin, gone }) => [name, state, plugin, gone])

offlineTest('with no sites, it says how to get one', async ({ sandbox }) => {
  expect((await sandbox.site().ok('list')).stdout).toContain('sitectl create')
})

test('a reconciled site is listed with its live state, also once its folder is gone', async ({ sandbox }) => {
  const home = sandbox.site({}, 'home')
  const site = sandbox.site({
    'sitectl.yaml': 'plugin: ./shop',
    'shop/plugin.yaml': { name: 'shop', ...definition() },
    'compose.yaml': {
      services: { db: idle(), job: script('true'), web: idle(after('job', 'service_completed_successfully')) },
    },
  })
  await site.up()
  expect((await home.json('list')).sites).toMatchObject([
    { dir: site.dir, state: 'running', running: 2, containers: 3 },
  ])
  await site.compose('kill db')
  expect(await rows(home)).toEqual([[sandbox.name, 'degraded', 'shop', false]])
  await site.compose('stop')
  site.remove('.')
  expect(await rows(home)).toEqual([[sandbox.name, 'stopped', 'shop', true]])
  expect((await home.ok('list')).stdout).toContain(`${site.dir} (gone)`)
})

test('each context is listed once, with only the containers that came from its folder', async ({ sandbox }) => {
  const home = sandbox.site({}, 'home')
  const [first, twin] = ['a', 'b'].map((parent) =>
    sandbox.site(
      { 'sitectl.yaml': definition(), 'compose.yaml': { services: { app: idle() } } },
      `${parent}/${sandbox.name}`,
    ),
  )
  const contexts = [
    { name: 'first', type: 'local', 'project-dir': first.dir },
    { name: 'live', type: 'remote', 'project-dir': first.dir, 'ssh-hostname': 'host.invalid', plugin: 'shop' },
    { name: 'twin', type: 'local', 'project-dir': twin.dir, 'compose-project-name': sandbox.name },
  ]
  sandbox.site({ 'config.json': JSON.stringify({ version: 1, 'current-context': 'twin', contexts }) }, 'config')
  await first.up()
  twin.write({ 'sitectl.yaml': 'broken: [' })

  const spy = spyOnDocker(sandbox)
  expect(await rows(home, { env: spy.env })).toEqual([
    ['first', 'running', null, false],
    ['live', 'remote', 'shop', false],
    ['twin', 'down', null, false],
  ])
  expect(spy.calls()).toHaveLength(1)
  expect((await home.ok('list')).stdout).toContain('twin *')

  const { stdout, stderr } = await home.ok('list', { env: { DOCKER_HOST: `unix://${home.path('none.sock')}` } })
  expect(stdout).toMatch(/^first +unknown/m)
  expect(stderr).toContain('Cannot reach the Docker daemon')
})
