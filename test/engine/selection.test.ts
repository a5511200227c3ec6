import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  after,
  built,
  databaseSite,
  definition,
  dockerfile,
  freePort,
  idle,
  lockingDatabase,
  lockingSite,
  script,
} from '../support/stacks.js'

const running = async (site) => (await site.compose('--profile * ps --services')).split('\n').sort()
const kindsOf = ({ steps }) => steps.map(({ kind }) => kind)

test('up SERVICE starts what it needs, and leaves the rest pending', async ({ sandbox }) => {
  const services = {
    db: idle(),
    web: built(after('db')),
    files: idle({ volumes: ['files:/files'], configs: ['text'] }),
    tool: idle({ profiles: ['tools'] }),
  }
  const rest = { volumes: { files: {} }, configs: { text: { file: 'text' } } }
  const site = sandbox.site({
    'sitectl.yaml': definition({ docker_compose_init: ['echo run >> inits'] }),
    'compose.yaml': { services, ...rest },
    'app/Dockerfile': dockerfile(),
    text: 'one',
  })
  expect(kindsOf(await site.json('up web'))).toEqual(['build', 'up'])
  expect([await running(site), site.has('inits')]).toEqual([['db', 'web'], false])
  expect((await site.json('up web')).cache).toBe('hit')
  expect((await site.failure('up wbe')).code).toBe('ServiceNotFound')

  expect((await site.up()).kinds).toEqual(['init', 'up'])
  expect((await site.json('up web')).cache).toBe('hit')
  site.write({ text: 'two' })
  expect(kindsOf(await site.json('up web --build'))).toEqual(['build', 'up'])
  expect((await site.up()).causes).toBe('files: text was edited')

  const { files, ...others } = services
  site.write({ 'compose.yaml': { services: others, ...rest } })
  await site.ok('up tool')
  expect(await running(site)).toEqual(['db', 'files', 'tool', 'web'])
  await site.ok('up --profile tools')
  expect(await running(site)).toEqual(['db', 'tool', 'web'])
  expect((await site.json('up --profile tools')).cache).toBe('hit')
})

test('a selection starts beside a database that it does not need', async ({ sandbox }) => {
  const site = sandbox.site(lockingSite('data', {}, { web: idle(), tool: idle({ profiles: ['tools'] }) }))
  await site.up()
  await site.ok('stop web')
  for (const service of ['web', 'tool']) await site.ok(['up', service])
  expect(await running(site)).toEqual(['db', 'tool', 'web'])

  const renamed = lockingSite('data')['compose.yaml']
  site.write({ 'compose.yaml': { ...renamed, services: { pg: renamed.services.db } } })
  expect((await site.failure('up pg')).advice).toEqual([expect.stringContaining(`docker stop ${sandbox.name}-db-1`)])
})

test('services outside a selection or profile run again after a snapshot or a restore', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const port = await freePort()
  const stats = lockingDatabase('stats', { profiles: ['stats'], ports: [`${port}:80`] })
  const files = lockingSite('data', { first_start: ['true'] }, { second: lockingDatabase('second'), stats })
  Object.assign(files['compose.yaml'].volumes, { second: {}, stats: {} })
  const site = sandbox.site({ ...files, Dockerfile: dockerfile(sandbox.name) })
  await site.ok('up stats')
  expect((await site.ok('up')).stderr).not.toContain('Warning')
  expect((await site.json('ports')).ports).toMatchObject([{ service: 'stats', published: port }])
  expect((await site.ok('up --profile stat')).stderr).toContain('No service has the profile "stat". There is: stats')
  expect((await site.json('up stats')).steps[0].cause).toMatch(/^stats was not part of the last up(?!.*configuration)/)

  await sandbox.docker('build', '-t', `${sandbox.name}-other`, site.dir)
  expect((await site.ok('image set --tag stats=latest')).stdout).toContain('Apply it with: sitectl up stats')
  await site.ok(`image set --image second=${sandbox.name}-other`)
  expect(kindsOf(await site.json('up second'))).toEqual(['snapshot', 'up'])
  expect(await running(site)).toEqual(['db', 'second', 'stats'])
  await site.ok('snapshot save all')
  await site.ok('snapshot restore all --yes')
  expect(await running(site)).toEqual(['db', 'second', 'stats'])
  await site.compose('rm -sf second')
  await sandbox.docker('volume', 'rm', `${sandbox.name}_second`)
  expect((await site.ok('up')).stderr).toContain('first_start does not run')
  await site.ok('down -v')
  expect(await running(site)).toEqual(['stats'])
})

test('a selection gets the image that another service builds', async ({ sandbox }) => {
  const image = `${sandbox.name}-app:dev`
  const services = { app: built({ image }), worker: idle({ image, pull_policy: 'never' }) }
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services },
    'app/Dockerfile': dockerfile(),
  })
  await site.ok('up worker')
  expect(await running(site)).toEqual(['worker'])
})

test('first_start runs on new data only, until it succeeds', async ({ sandbox }) => {
  const port = await freePort()
  const fields = { first_start: ['test -e go', 'echo "$SITECTL_URL" >> runs'], ready_message: 'Log in as admin.' }
  const site = sandbox.site(databaseSite(fields, { web: idle({ ports: [`${port}:80`] }) }))
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['init', 'up', 'first-start'])
  expect((await site.failure('up')).code).toBe('CommandFailed')
  const { conditions } = JSON.parse((await site.run('status --json')).stdout)
  expect(conditions.map(({ status }) => status)).toEqual(['True', 'True', 'True', 'False'])

  await site.ok('snapshot save unseeded')
  const copy = sandbox.site({}, `${sandbox.name}-copy`)
  expect((await site.failure(['fork', copy.dir])).code).toBe('CommandFailed')

  site.write({ go: '' })
  const finished = await site.up()
  expect([finished.kinds, finished.readyMessage]).toEqual([['first-start'], 'Log in as admin.'])
  expect((await site.up()).cache).toBe('hit')
  await site.ok('snapshot save seeded')
  await site.ok('down -v')
  await site.ok('snapshot restore seeded --yes')
  expect(site.read('runs')).toBe(`http://localhost:${port}\n`)
  await site.ok('snapshot restore unseeded --yes')
  expect(site.read('runs')).toBe(`http://localhost:${port}\n`.repeat(2))
  await site.ok('down -v')
  await site.ok('compose up -d db')
  expect((await site.up()).kinds).toContain('first-start')
})

test('first_start leaves data that was there before it', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  await site.up()
  site.write(databaseSite({ first_start: ['false'] }))
  expect((await site.up()).kinds).toEqual(['up'])
})

test('compose_files names the files, and a service that may exit can run or end', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const assets = script('until test -e /tmp/done; do sleep 0.1; done')
  const site = sandbox.site({
    'sitectl.yaml': {
      compose_files: ['docker/stack.yml'],
      ...definition({
        may_exit: ['assets', 'quick'],
        init_artifacts: [{ path: 'docker/.env', copy_from: 'docker/example.env' }],
      }),
    },
    'docker/example.env': `NAME=${sandbox.name}\n`,
    'docker/stack.yml': { name: '${NAME:?}', services: { web: idle(), assets, quick: script('true') } },
  })
  expect((await site.up()).project.name).toBe(sandbox.name)
  await site.ok('exec -T assets touch /tmp/done')
  await sandbox.docker('wait', `${sandbox.name}-assets-1`)
  expect((await site.up()).cache).toBe('hit')
  await site.ok('image set --image web=busybox:other')
  expect((await site.ok('compose config --images')).stdout).toContain('busybox:other')
})

test('a set-up job that never ends is stopped after command_timeout', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ docker_compose_init: ['docker compose run --rm job'], command_timeout: 1 }),
    'compose.yaml': {
      services: { web: idle({ volumes: ['data:/data'] }), job: idle({ profiles: ['jobs'] }) },
      volumes: { data: {} },
    },
  })
  expect((await site.failure('up')).code).toBe('CommandTimedOut')
})

test('a selection builds an image that another service is listed for', async ({ sandbox }) => {
  const image = `${sandbox.name}-app`
  const site = sandbox.site({
    'sitectl.yaml': definition({ images: [{ service: 'web', build_policy: 'OnChange' }] }),
    'compose.yaml': { services: { web: built({ image }), worker: built({ image }) } },
    'app/Dockerfile': dockerfile('one'),
  })
  await site.ok('up worker')
  site.write({ 'app/Dockerfile': dockerfile('two') })
  await site.ok('up worker')
  expect([await running(site), await site.exec('worker', 'cat /built')]).toEqual([['worker'], 'two'])
})

test("a Compose file's folder belongs to the site above, with its override file", async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': { compose_files: ['deploy/compose.yaml'], ...definition() },
    'deploy/compose.yaml': { name: sandbox.name, services: { web: idle() } },
    'deploy/compose.override.yaml': { services: { extra: idle() } },
  })
  const { project, steps } = await site.json('up --dry-run', { cwd: site.path('deploy') })
  expect([project.dir, steps[0].cause]).toEqual([site.dir, 'extra, web: no container'])
})

test('a job that may exit is waited for once it has failed', async ({ sandbox }) => {
  const job = script('until test -e /tmp/go; do sleep 0.1; done; sleep 2; exit 3')
  const site = sandbox.site({
    'sitectl.yaml': definition({ may_exit: ['job'] }),
    'compose.yaml': { services: { web: idle(), job } },
  })
  await site.up()
  await site.exec('job', 'touch /tmp/go')
  await sandbox.docker('wait', `${sandbox.name}-job-1`)
  expect((await site.failure('up')).message).toContain('job: exited with code 3')
})

test('databases that plain Compose has left are saved once, however they are started', async ({ sandbox }) => {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const files = lockingSite('data', {}, { second: lockingDatabase('second') })
  files['compose.yaml'].volumes.second = {}
  const site = sandbox.site({ ...files, 'secrets/password': 'by-hand' })
  for (const args of ['up -d', 'down']) await site.compose(args)
  expect([kindsOf(await site.json('up db')), (await site.up()).kinds]).toEqual([['snapshot', 'up'], ['up']])
})
