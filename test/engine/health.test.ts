import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, databaseSite, definition, idle, probe, SECRET, script } from '../support/stacks.js'
import { until } from '../support/terminal.js'

function siteOf(sandbox, services, fields = {}) {
  return sandbox.site({ 'sitectl.yaml': definition(fields), 'compose.yaml': { services } })
}

const completed = (service) => after(service, 'service_completed_successfully')

test('a failed one-shot is named with its exit code and log, and its dependants as blocked', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const site = siteOf(sandbox, {
    migrate: script('echo no such table; exit 3'),
    app: idle(completed('migrate')),
    proxy: idle(after('app')),
  })
  const { message, details, code } = await site.failure('compose up')
  expect([code, message]).toEqual(['ServicesNotReady', 'The site did not start. migrate: exited with code 3'])
  expect(details).toEqual(expect.arrayContaining(['  no such table', 'Blocked by this: app, proxy']))
})

test.for([
  ['Compose', { app: idle(after('db', 'service_healthy')) }],
  ['sitectl', {}],
])(
  'an unhealthy service shows its probe when %s waits for it',
  { tags: 'versions' },
  async ([, others], { sandbox }) => {
    const site = siteOf(sandbox, {
      db: script('echo booting; sleep 999', probe('echo port closed; exit 1')),
      ...others,
    })
    const { message, details } = await site.failure('compose up')
    expect(message).toBe('The site did not start. db: unhealthy')
    expect(details).toEqual(expect.arrayContaining(['Last health probe (exit code 1):', '  port closed', '  booting']))
  },
)

test.for([
  ['exits at once', script('exit 4'), 'app: exited with code 4'],
  ['exits 0 though nothing expects it', script('true'), 'app: exited with code 0'],
  ['crashes in a loop', script('exit 5', { restart: 'always' }), /app: restart(ing after exit code 5|ed \d+ times)/],
  ['cannot be started', idle({ init: false, command: ['/absent'] }), /app: could not start: .*absent/],
])('a service that %s fails the start', { tags: 'versions' }, async ([, app, message], { sandbox }) => {
  expect((await siteOf(sandbox, { app }).failure('compose up')).message).toMatch(message)
})

test('an optional dependency is no one-shot', async ({ sandbox }) => {
  const optional = { depends_on: { job: { condition: 'service_completed_successfully', required: false } } }
  expect((await siteOf(sandbox, { job: script('true'), app: idle(optional) }).failure('compose up')).message).toContain(
    'job: exited with code 0',
  )
})

test('a listed one-shot is waited for, and judged by its exit code', async ({ sandbox }) => {
  const site = siteOf(sandbox, { seed: script('sleep 1; exit ${CODE}'), app: idle() }, { one_shots: ['seed'] })
  expect((await site.failure('compose up', { env: { CODE: '6' } })).message).toContain('seed: exited with code 6')
  await site.up({ env: { CODE: '0' } })
  expect((await site.up({ env: { CODE: '0' } })).cache).toBe('hit')
})

test('every replica counts, and a service scaled to zero needs none', { tags: 'versions' }, async ({ sandbox }) => {
  const site = siteOf(sandbox, { app: idle({ scale: 2 }), off: idle({ deploy: { replicas: 0 } }) })
  await site.up()
  await sandbox.docker('rm', '-f', `${sandbox.name}-app-2`)
  expect((await site.up()).causes).toContain('app: 1 of 2 containers')
})

test.for([
  ["Compose's own wait", { app: idle(after('db', 'service_healthy')) }],
  ["sitectl's wait", {}],
])('--wait-timeout bounds %s', async ([, others], { sandbox }) => {
  const site = siteOf(sandbox, { db: idle(probe('false', { start_period: '1h' })), ...others })
  // On a busy machine, starting it could use up the whole limit.
  await site.compose('up -d db')
  const { code, message, advice, stderr } = await site.failure('compose reconcile --wait-timeout 3')
  expect([code, message]).toEqual(['WaitTimeout', 'The site was not ready within 3 s. db: not healthy yet'])
  expect(advice.at(-1)).toContain('--wait-timeout 6')
  expect(stderr).toContain('waiting for db: not healthy yet')
})

test('the clock starts only once the containers exist', async ({ sandbox }) => {
  const site = siteOf(sandbox, { app: idle() }, { docker_compose_up: ['sleep 31', 'docker compose up -d'] })
  expect((await site.reconcile('--wait-timeout 30')).kinds).toEqual(['up'])
})

test('an up command that does not detach is stopped at the limit', async ({ sandbox }) => {
  const site = siteOf(sandbox, { app: idle() }, { docker_compose_up: ['docker compose up -d', 'sleep 999'] })
  expect((await site.failure('compose reconcile --wait-timeout 3')).code).toBe('WaitTimeout')
})

test('a crash is reported without waiting for a slow neighbour', async ({ sandbox }) => {
  const services = {
    db: idle(probe('false', { start_period: '1h' })),
    app: idle(after('db', 'service_healthy')),
    worker: script('exit 2'),
  }
  expect((await siteOf(sandbox, services).failure('compose up')).message).toBe(
    'The site did not start. worker: exited with code 2',
  )
})

test('a service that fell ill for want of another recovers with it', { tags: 'versions' }, async ({ sandbox }) => {
  const site = siteOf(sandbox, {
    db: script('sleep 3; exec httpd -f -p 80'),
    app: idle(probe('nc -w 1 db 80 -e true', { interval: '1s', start_period: '10s' })),
    proxy: idle(after('app', 'service_healthy')),
  })
  await site.compose('up -d db')
  await site.up()
  await site.compose('stop db')
  await until(async () => (await site.compose('ps app')).includes('unhealthy'))
  expect((await site.up()).causes).toContain('app: unhealthy')
})

test('a container that was stopped earlier is not blamed for a failed command', async ({ sandbox }) => {
  const site = siteOf(
    sandbox,
    { app: idle() },
    { docker_compose_up: ['test ! -e broken || exit 9', 'docker compose up -d'] },
  )
  await site.up()
  await site.compose('kill')
  await until(async () => (await site.compose('ps -q')) === '')
  site.write({ broken: '' })
  expect(await site.failure('compose up')).toMatchObject({ code: 'CommandFailed', exitCode: 9 })
})

test('secrets and escape codes in a log do not reach the terminal', async ({ sandbox }) => {
  const leak = String.raw`printf '\033[2Jpassword %s, %s\n' "$$(cat /run/secrets/password)" "$$DB_PASSWORD"; exit 1`
  const site = sandbox.site(
    databaseSite({}, { app: script(leak, { secrets: ['password'], environment: ['DB_PASSWORD=hunter22'] }) }),
  )
  const { stdout, stderr } = await site.run('compose up --json')
  expect(stderr).toContain('    password ***, ***')
  expect(stderr).not.toContain('\x1b')
  expect(stdout + stderr).not.toContain(site.read(SECRET.path))
})

test.for([-3600_000, 3600_000])(
  "a clock %i ms off the daemon's, as with a VM, changes no verdict",
  async (drift, { sandbox }) => {
    const site = siteOf(sandbox, { app: idle(), job: script('exit ${CODE}'), last: idle(completed('job')) })
    site.write({ 'drift.cjs': `const { now } = Date; Date.now = () => now() + ${drift}` })
    const options = (CODE) => ({ env: { CODE, NODE_OPTIONS: `--require ${site.path('drift.cjs')}` } })
    expect((await site.failure('compose up', options('3'))).message).toContain('job: exited with code 3')
    await site.up(options('0'))
    expect((await site.up(options('0'))).cache).toBe('hit')
  },
)
