import { mkdirSync, renameSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, built, databaseSite, definition, idle, probe, SECRET, script } from '../support/stacks.js'
import { until } from '../support/terminal.js'

const versions = { tags: ['versions'] }
const managed = (services, fields = {}, rest = {}) => ({
  'sitectl.yaml': definition(fields),
  'compose.yaml': { services, ...rest },
})
const marked = ({ services }, key) => services.filter((service) => service[key]).map(({ name }) => name)

/** Runs an up after which nothing is left to do. */
async function remedy(site) {
  const run = await site.up()
  expect([run.conditions.at(-1).status, (await site.up()).cache]).toEqual(['True', 'hit'])
  return run
}

test('a rebuilt image renews the volume over node_modules, and no other', versions, async ({ sandbox }) => {
  const app = built({ volumes: ['./app:/app', '/app/node_modules', '/uploads'] })
  const dockerfile = (version) => ({
    'app/Dockerfile': `FROM busybox\nRUN mkdir -p /app/node_modules; echo ${version} > /app/node_modules/v\n`,
  })
  const site = sandbox.site({ ...managed({ app }), ...dockerfile(1) })
  await site.up()
  await site.exec('app', 'echo photo > /uploads/file')
  site.write(dockerfile(2))
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['build', 'renew', 'up'])
  expect((await remedy(site)).causes).toContain('app: /app/node_modules came from an older image')
  expect(await site.exec('app', 'cat /app/node_modules/v /uploads/file')).toBe('2\nphoto')

  site.write(dockerfile(3))
  await site.compose('up -d --build')
  await remedy(site)
  expect(await site.exec('app', 'cat /app/node_modules/v /uploads/file')).toBe('3\nphoto')
})

test('what was replaced under a container restarts it, and an edit inside a mounted folder does not', async ({
  sandbox,
}) => {
  const services = {
    conf: idle({ volumes: ['./app.conf:/app.conf'] }),
    www: idle({ volumes: ['./dist:/www'] }),
    src: idle({ volumes: ['./src:/src'] }),
  }
  const site = sandbox.site({
    ...databaseSite({}, services),
    'app.conf': 'old',
    'older.conf': 'new',
    'dist/a': 'old',
    'src/a': 'old',
  })
  await site.up()
  site.write({ 'src/a': 'new', 'src/b': 'new' })
  expect((await site.up()).cache).toBe('hit')

  renameSync(site.path('older.conf'), site.path('app.conf'))
  site.remove('dist')
  site.write({ 'dist/a': 'new', [SECRET.path]: 'edited' })
  const status = await site.json('status')
  expect(marked(status, 'restartPending')).toEqual(['conf', 'db', 'www'])
  const run = await remedy(site)
  expect(run.causes).toBe('conf: app.conf was replaced; db: secrets/password was edited; www: dist was replaced')
  expect(status.pending.map(({ cause }) => cause)).toEqual([run.causes])
  expect([await site.exec('conf', 'cat /app.conf'), await site.exec('www', 'cat /www/a')]).toEqual(['new', 'new'])
})

test('a service that has read an edit is restarted when the edit is taken back', async ({ sandbox }) => {
  const app = script('cp /run/secrets/token /read; exec sleep 3600', { secrets: ['token'] })
  const files = managed({ app })
  files['compose.yaml'].secrets = { token: { file: 'token' } }
  const site = sandbox.site({ ...files, token: 'good' })
  await site.up()
  site.write({ token: 'good' })
  expect((await site.up()).cache).toBe('hit')
  site.write({ token: 'trial' })
  await site.restart()
  site.write({ token: 'good' })
  await remedy(site)
  expect(await site.exec('app', 'cat /read')).toBe('good')
})

test('a file that takes the place of the folder Docker made reaches its container', async ({ sandbox }) => {
  const site = sandbox.site(managed({ app: idle({ volumes: ['./site.pem:/site.pem'] }) }))
  await site.compose('up -d')
  await site.compose('stop')
  site.remove('site.pem')
  site.write({ 'site.pem': 'certificate' })
  await remedy(site)
  expect(await site.exec('app', 'cat /site.pem')).toBe('certificate')
})

test('a service gets back the network that it shares, and a proxy the address that it looked up', async ({
  sandbox,
}) => {
  const lookUp = "ping -c1 api | sed -n '1s/.*(\\(.*\\)).*/\\1/p' > /address; exec sleep 3600"
  const files = (version) =>
    managed({
      vpn: idle(),
      app: idle({ network_mode: 'service:vpn' }),
      api: idle({ environment: [`V=${version}`] }),
      proxy: script(lookUp, after('api')),
    })
  const site = sandbox.site(files(1))
  await site.up()
  await site.restart('--no-deps vpn')
  expect(marked(await site.json('status'), 'restartPending')).toEqual(['app'])
  await site.compose('kill vpn')
  await remedy(site)
  expect(await site.exec('app', 'ls /sys/class/net')).toContain('eth0')

  await site.compose('stop api')
  await sandbox.docker(
    'run',
    '-d',
    '--name',
    `${sandbox.name}-squatter`,
    '--network',
    `${sandbox.name}_default`,
    'busybox',
    'sleep',
    '999',
  )
  site.write(files(2))
  const run = await remedy(site)
  expect([run.kinds, run.steps[1].cause]).toEqual([['up', 'restart'], 'proxy: api has another address'])
  expect(await site.exec('proxy', 'cat /address')).toBe(await site.exec('api', 'hostname -i'))
})

test('an inline config is compared with what a container from plain Compose holds', versions, async ({ sandbox }) => {
  const files = (content) =>
    managed(
      { app: idle({ configs: ['a'] }), other: idle({ configs: ['b'] }) },
      {},
      { configs: { a: { content }, b: { content: 'same' } } },
    )
  const site = sandbox.site(files('the old text'))
  await site.compose('up -d')
  // Otherwise "just started" may be a cause too.
  await site.ok('healthcheck --wait')
  site.write(files('old text'))
  expect((await remedy(site)).causes).toBe('app: an inline secret or config changed')
  expect(await site.exec('app', 'cat /a')).toBe('old text')
})

test('a one-shot runs again for a file that came after it, or a dependency that restarted', async ({ sandbox }) => {
  const site = sandbox.site({
    ...managed({
      cache: idle(),
      job: script('ls /m/*.sql > /m/applied; echo ran >> /m/runs', { volumes: ['./m:/m'], ...after('cache') }),
      app: idle({
        volumes: ['./gate:/gate'],
        ...probe('test -e /gate/open', { start_period: '1h' }),
        ...after('job', 'service_completed_successfully'),
      }),
    }),
    'm/1.sql': '',
  })
  mkdirSync(site.path('gate'))
  const first = site.up()
  await until(async () => (await site.compose('ps -q app')) !== '')
  site.write({ 'm/2.sql': '', 'gate/open': '' })
  await first
  expect(marked(await site.json('status'), 'rerunPending')).toEqual(['job'])
  expect((await remedy(site)).causes).toBe('job: m/2.sql changed after it ran')
  expect(site.read('m/applied')).toContain('2.sql')

  await site.restart('--no-deps cache')
  expect((await remedy(site)).causes).toContain('job: cache has restarted since it ran')
  expect(site.read('m/runs')).toBe('ran\nran\nran\n')
})

test('a service that keeps crashing slowly is ready for none of the commands', async ({ sandbox }) => {
  const app = script('test -e /site/crash || exec sleep 3600; sleep 4; exit 1', {
    restart: 'always',
    volumes: ['.:/site'],
  })
  const site = sandbox.site(managed({ app }))
  await site.up()
  site.write({ crash: '' })
  await site.restart()
  await until(
    async () => Number(await sandbox.docker('inspect', '-f', '{{.RestartCount}}', `${sandbox.name}-app-1`)) >= 2,
  )
  expect((await site.json('status')).services[0].status).toBe('failed')
  expect((await site.failure('healthcheck')).code).toBe('ServicesNotReady')
  expect((await site.failure('compose up')).code).toBe('ServicesNotReady')
  site.remove('crash')
  await remedy(site)
})

test('a post_start hook that failed runs again', async ({ sandbox }) => {
  const app = idle({ volumes: ['.:/site'], post_start: [{ command: ['sh', '-c', 'test -e /site/ok && touch /done'] }] })
  const site = sandbox.site(managed({ app }))
  await site.failure('compose up')
  expect((await site.json('status')).conditions[2].message).toBe('app: its post_start hook did not finish')
  site.write({ ok: '' })
  await remedy(site)
  expect(await site.exec('app', 'ls /done')).toBe('/done')
})

test('a stopped site is said to be stopped, and label_file leaves nothing pending', async ({ sandbox }) => {
  const site = sandbox.site({
    ...managed({
      db: script('trap "exit 0" TERM; sleep 999 & wait', { stop_grace_period: '9s' }),
      web: idle({ label_file: 'labels' }),
    }),
    labels: 'a=1\n',
  })
  await site.up()
  expect(await site.json('status')).toMatchObject({ pending: [], services: [{}, { recreatePending: false }] })
  await site.compose('stop')
  const { stdout } = await site.ok('status')
  expect(stdout).toContain('The site is stopped. Start it: sitectl up')
  expect(stdout).not.toMatch(/one_shots|exited with|recreate/)
})

test('the rest starts before a service that exits 0 is reported', async ({ sandbox }) => {
  const db = script('sleep 4; touch /ready; sleep 999', probe('test -e /ready', { retries: 999 }))
  const site = sandbox.site(managed({ buckets: script('true'), db, app: idle(after('db', 'service_healthy')) }))
  expect((await site.failure('compose up')).message).toContain('buckets: exited with code 0')
  expect(await site.compose('ps --services --status running')).toBe('app\ndb')
})

test('a service may restart while a dependency without a healthcheck boots', async ({ sandbox }) => {
  const db = script('sleep 6; exec httpd -f -p 80')
  const app = script('nc -w 1 db 80 -e true && exec sleep 999', { restart: 'always', ...after('db') })
  await remedy(sandbox.site(managed({ db, app })))
})

test('a healthcheck without its program is told at the first probe', async ({ sandbox }) => {
  const site = sandbox.site(managed({ app: idle(probe(['CMD', 'curl', 'localhost'], { start_period: '1h' })) }))
  const run = site.run('compose up')
  let said = ''
  run.stderr.on('data', (chunk) => {
    said += chunk
  })
  await until(() => said.includes('The healthcheck of app runs curl, which is not in the image.')).finally(() =>
    run.kill('SIGTERM'),
  )
  expect((await run).exitCode).toBe(130)
})

test('neither a jump of the clock nor a slow pull uses up the wait', async ({ sandbox }) => {
  const up = ['test ! -e slow || sleep 12; echo docker compose pull', 'docker compose up -d']
  const site = sandbox.site({
    ...managed({ app: idle(probe()) }, { docker_compose_up: up }),
    'jump.cjs': 'const { now } = Date; let calls = 0; Date.now = () => now() + 3_600_000 * calls++',
  })
  await site.up()
  await site.compose('stop')
  site.write({ slow: '' })
  const env = { NODE_OPTIONS: `--require ${site.path('jump.cjs')}` }
  expect((await site.reconcile('--wait-timeout 10', { env })).kinds).toEqual(['up'])
})
