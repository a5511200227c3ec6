import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, definition, idle, probe, script } from '../support/stacks.js'
import { until } from '../support/terminal.js'

const stack = (services) => ({ 'compose.yaml': { services } })
const gated = (more) => idle({ volumes: ['./gate:/gate'], ...probe('cat /gate/open', more) })

test('a site that was just started is healthy, and one that is down is not', async ({ sandbox }) => {
  const site = sandbox.site(stack({ job: script('true'), web: idle(after('job', 'service_completed_successfully')) }))
  expect(await site.failure('healthcheck')).toMatchObject({
    code: 'ServicesNotReady',
    exitCode: 1,
    advice: ['Start the site: sitectl up'],
  })
  await site.compose('up -d')
  expect(await site.json('healthcheck')).toMatchObject({
    healthy: true,
    services: [
      { name: 'job', status: 'completed' },
      { name: 'web', status: 'ready' },
    ],
  })
  await site.compose('stop web')
  expect((await site.failure('healthcheck --wait')).message).toContain('web: stopped')
})

test('the root of a failure is diagnosed as by up, and its dependants are blocked', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    ...stack({
      db: script('echo disk full; exit 3', probe('false')),
      app: idle(after('db', 'service_healthy')),
      proxy: idle(after('app')),
    }),
  })
  const up = await site.failure('compose up')
  const { exitCode, stdout } = await site.run('healthcheck --json')
  const { healthy, services, error } = JSON.parse(stdout)
  expect([exitCode, healthy]).toEqual([1, false])
  expect(services.map(({ name, status, blockedBy }) => [name, status, ...blockedBy])).toEqual([
    ['app', 'blocked', 'db'],
    ['db', 'failed'],
    ['proxy', 'blocked', 'db'],
  ])
  expect(error.message).toContain('db: exited with code 3')
  expect(error.details).toContain('  disk full')
  expect(up.details).toEqual(expect.arrayContaining(error.details))
})

test('--wait waits for a starting service, up to its limit', async ({ sandbox }) => {
  const site = sandbox.site({ ...stack({ db: gated({ retries: 1000 }) }), 'gate/shut': '' })
  await site.compose('up -d')
  expect((await site.failure('healthcheck')).advice).toContain('Wait for it: sitectl healthcheck --wait')
  expect(await site.failure('healthcheck --wait-timeout 1')).toMatchObject({ code: 'WaitTimeout', exitCode: 1 })

  const waiting = site.run('healthcheck --wait')
  let said = ''
  waiting.stderr.on('data', (chunk) => {
    said += chunk
  })
  await until(() => said.includes('waiting for db'))
  site.write({ 'gate/open': '' })
  expect((await waiting).exitCode).toBe(0)

  site.write(stack({ db: gated() }))
  site.remove('gate/open')
  await site.compose('up -d')
  const unhealthy = await site.failure('healthcheck --wait')
  expect(unhealthy).toMatchObject({ code: 'ServicesNotReady', message: 'The site is not healthy. db: unhealthy' })
  expect(unhealthy.details.join('\n')).toContain('/gate/open')
})

test('a checkout that waits for its .env is not healthy, and says why', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: '.env' }] }),
    ...stack({ app: idle({ environment: ['A=${A:?}'] }) }),
  })
  expect(await site.failure('healthcheck')).toMatchObject({ code: 'ServicesNotReady', details: ['.env is missing'] })
})

test('a crash loop is never healthy, though it runs most of the time', async ({ sandbox }) => {
  const site = sandbox.site(stack({ app: script('sleep 1.5; exit 6', { restart: 'always' }) }))
  await site.compose('up -d')
  await until(
    async () => Number(await sandbox.docker('inspect', '-f', '{{.RestartCount}}', `${sandbox.name}-app-1`)) > 0,
  )
  for (const command of ['healthcheck', 'healthcheck', 'healthcheck --wait']) {
    expect(await site.failure(command)).toMatchObject({
      code: 'ServicesNotReady',
      message: expect.stringContaining('app: restart'),
    })
  }
})
