/** @module-tag versions */
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, definition, idle } from '../support/stacks.js'

const HOOKS = [
  { command: ['sh', '-c', 'echo ran >> /work/runs'] },
  { command: ['sh', '-c', 'test -e /work/mended || { echo migration broke; exit 4; }'] },
]

async function hookedSite(sandbox, skip, files = {}) {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': {
      services: { app: idle({ pre_start: HOOKS, volumes: ['./work:/work'] }), web: idle(after('app')) },
    },
    'work/runs': '',
    ...files,
  })
  const { stderr } = await site.spawn('docker', ['compose', 'config', '--quiet'])
  skip(stderr.includes('pre_start'), 'this Compose has no pre_start')
  return site
}

/** A runner as another version of Compose leaves it. */
function runner(sandbox, verb, name, labels, script) {
  const all = [`project=${sandbox.name}`, 'service=app', ...labels].flatMap((each) => [
    '-l',
    `com.docker.compose.${each}`,
  ])
  return sandbox
    .docker(verb, '--name', `${sandbox.name}-${name}`, ...all, 'busybox', 'sh', '-c', script)
    .catch(() => {})
}

const notesOf = async (site) => (await site.reconcile('--dry-run')).steps.flatMap(({ notes }) => notes)
const RUNS = ['run pre_start hook 0 of app: sh', 'run pre_start hook 1 of app: sh']

test('a failed hook is diagnosed everywhere, and a plain up recovers', async ({ sandbox, skip }) => {
  const site = await hookedSite(sandbox, skip)
  expect(await notesOf(site)).toEqual(RUNS)
  for (const command of ['compose up', 'healthcheck']) {
    const { message, details } = await site.failure(command)
    expect(message).toContain('app: pre_start hook exited with code 4')
    expect(details).toEqual(expect.arrayContaining(['  migration broke', 'Blocked by this: web']))
  }

  const { services, others } = await site.json('status')
  expect(services).toMatchObject([
    { name: 'app', state: 'created', status: 'failed', running: 0, recreatePending: false },
    { name: 'web', status: 'blocked' },
  ])
  expect(others).toEqual([])
  const { hookRunner } = services[0]
  expect((await site.ok('status')).stdout).toContain(`Last log lines of ${hookRunner}:\n    migration broke`)
  expect(await notesOf(site)).toEqual([`purge the stale pre_start runner ${hookRunner} of app`, ...RUNS])

  site.write({ 'work/mended': '' })
  await site.up()
  expect(await sandbox.docker('ps', '-aq', '--filter', `name=^${hookRunner}$`)).toBe('')
  expect((await site.up()).cache).toBe('hit')
  expect((await site.json('status')).services[0]).toMatchObject({ status: 'ready', recreatePending: false })
})

test('hooks run again after a stop or a change, as the dry run says, and not otherwise', async ({ sandbox, skip }) => {
  const site = await hookedSite(sandbox, skip, { 'work/mended': '' })
  const upAsPlanned = async () => {
    const [notes, before] = [await notesOf(site), site.read('work/runs')]
    await site.up()
    expect(notes).toEqual(site.read('work/runs') === before ? [] : RUNS)
    return notes.length > 0
  }
  expect(await upAsPlanned()).toBe(true)
  await site.compose('stop web')
  expect(await upAsPlanned()).toBe(false)
  await site.compose('stop')
  expect(await upAsPlanned()).toBe(true)
  site.write({ 'compose.override.yaml': { services: { app: { environment: ['A=1'] } } } })
  expect(await upAsPlanned()).toBe(true)
})

test('a hook that fails after a stop is blamed, not the stopped container', async ({ sandbox, skip }) => {
  const site = await hookedSite(sandbox, skip, { 'work/mended': '' })
  await site.up()
  await site.compose('stop')
  site.remove('work/mended')
  expect((await site.failure('compose up')).message).toContain('app: pre_start hook exited with code 4')
})

test('clean leaves no runner of any form behind', async ({ sandbox, skip }) => {
  const site = await hookedSite(sandbox, skip)
  await site.failure('compose up')
  await runner(sandbox, 'create', 'app-pre_start-1', ['hook=pre_start', 'hook-index=1'], 'true')
  await runner(sandbox, 'run', 'unlabelled', [], 'exit 1')
  const ours = () => sandbox.docker('ps', '-aq', '--filter', `label=com.docker.compose.project=${sandbox.name}`)
  expect((await ours()).split('\n')).toHaveLength(5)
  await site.ok('compose clean --yes')
  expect(await ours()).toBe('')
})

test.for([
  ['named and numbered', 'app-pre_start-0', ['hook=pre_start', 'hook-index=0']],
  ['without a hook label', 'random', []],
])('a runner that is %s is no replica, and explains a failure', async ([, name, labels], { sandbox, skip }) => {
  const site = await hookedSite(sandbox, skip)
  await site.compose('create')
  await runner(sandbox, 'create', 'app-pre_start-1', ['hook=pre_start', 'hook-index=1'], 'true')
  expect((await site.json('status')).services[0]).toMatchObject({ status: 'absent', hookRunner: null })

  await runner(sandbox, 'run', name, labels, 'echo no schema; exit 5')
  const { services, diagnosis } = await site.json('status')
  expect(services[0]).toMatchObject({ state: 'created', status: 'failed', hookRunner: `${sandbox.name}-${name}` })
  expect(diagnosis.details).toContain('  no schema')

  site.write({ 'work/mended': '' })
  await site.up()
  expect((await site.json('healthcheck')).healthy).toBe(true)
  expect((await site.json('status')).services[0]).toMatchObject({ running: 1, recreatePending: false })
})
