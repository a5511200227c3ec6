import { expect, vi } from 'vitest'
import { withEngine } from '../../src/docker/engine.js'
import { daemonRelay } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { databaseSite } from '../support/stacks.js'

/** A daemon that greets, and then never lists its containers. */
async function hungDaemon(sandbox) {
  let reached = () => {}
  const asked = new Promise((resolve) => {
    reached = resolve
  })
  const { env } = await daemonRelay(sandbox, (request) => {
    if (request.includes('/containers/json')) reached()
    return request.includes('/containers/json')
  })
  return { env, asked }
}

test('a request that gets no answer fails once, and leaves no other error behind', async ({ sandbox }) => {
  const { env, asked } = await hungDaemon(sandbox)
  const timers = vi.spyOn(globalThis, 'setTimeout')
  sandbox.onEnd(() => timers.mockRestore())
  const target = { dir: sandbox.root, env: { ...sandbox.env, ...env } }
  const reading = withEngine(target, (engine) => engine.get('/containers/json'))
  await asked
  const [timeUp] = timers.mock.calls.findLast(([, milliseconds]) => milliseconds === 30_000)
  timeUp()
  await expect(reading).rejects.toMatchObject({
    code: 'DaemonUnreachable',
    message: expect.stringContaining('no answer'),
  })
})

test('SIGTERM ends a command that waits for the daemon', async ({ sandbox }) => {
  const { env, asked } = await hungDaemon(sandbox)
  const up = sandbox.site(databaseSite()).run('compose up', { env })
  await asked
  up.kill('SIGTERM')
  expect(await up).toMatchObject({ exitCode: 130, stderr: expect.stringMatching(/^Error: Interrupted/) })
})
