import { expect } from 'vitest'
import { SITECTL } from '../support/folder.js'
import { test } from '../support/sandbox.js'
import { databaseSite } from '../support/stacks.js'
import { until } from '../support/terminal.js'

test('of four ups at once, one does the work and the others wait for it', async ({ sandbox }) => {
  const init = ['echo init >> log', 'until test -e go; do sleep 0.1; done']
  const site = sandbox.site(databaseSite({ docker_compose_init: init }))
  const started = [1, 2, 3, 4].map(() => site.ok('compose up --json'))
  const waiting = new Set()
  for (const run of started) run.stderr.on('data', (text) => text.includes('Waiting for another') && waiting.add(run))
  await until(() => waiting.size === 3).finally(() => site.write({ go: '' }))
  const runs = await Promise.all(started)
  expect(site.read('log')).toBe('init\n')
  expect(runs.map(({ stdout }) => JSON.parse(stdout).cache).sort()).toEqual(['hit', 'hit', 'hit', 'miss'])
  expect(runs.filter(({ stderr }) => stderr.includes('Waiting for another sitectl command'))).toHaveLength(3)
})

test('two checkouts do not wait for each other', async ({ sandbox }) => {
  const meet = (mine, theirs) => [`touch ../${mine}; until test -e ../${theirs}; do sleep 0.1; done`]
  const sites = [
    ['a', 'b'],
    ['b', 'a'],
  ].map(([mine, theirs]) =>
    sandbox.site(databaseSite({ docker_compose_init: meet(mine, theirs) }), `${sandbox.name}-${mine}`),
  )
  const runs = await Promise.all(sites.map((site) => site.up()))
  expect(runs.map(({ kinds }) => kinds)).toEqual([
    ['init', 'up'],
    ['init', 'up'],
  ])
})

test('of two checkouts with one name, the second gets its own while the first is still in init', async ({
  sandbox,
}) => {
  const files = databaseSite({ docker_compose_init: ['touch started; until test -e go; do sleep 0.1; done'] })
  const [first, second] = ['a', 'b'].map((parent) => sandbox.site(files, `${parent}/${sandbox.name}`))
  const running = first.up()
  await until(() => first.has('started'))
  second.write({ go: '' })
  const { project } = await second.up().finally(() => first.write({ go: '' }))
  expect(project.name).toBe(`${sandbox.name}-2`)
  await running
})

test("a definition's command can call sitectl without deadlock or recursion", async ({ sandbox }) => {
  const up = [
    [SITECTL, 'compose', 'up', '-d'],
    `${SITECTL} compose exec -T db touch /data/called`,
    `${SITECTL} compose reconcile 2> said || true`,
  ]
  const site = sandbox.site(databaseSite({ docker_compose_up: up }))
  expect((await site.up()).kinds).toEqual(['init', 'up'])
  expect(await site.exec('db', 'ls /data')).toBe('called')
  expect(site.read('said')).toContain('cannot reconcile or clean the checkout that is running it')
})
