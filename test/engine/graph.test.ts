import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, definition, idle } from '../support/stacks.js'

/** A graph needs Compose, but no daemon. */
function project(sandbox, services, files = {}) {
  sandbox.env.DOCKER_HOST = `unix://${sandbox.root}/none.sock`
  return sandbox.site({ 'compose.yaml': { services }, ...files })
}

test('the order has ties in alphabetical order, and implied edges say what implies them', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const site = project(sandbox, {
    web: idle({ ...after('db', 'service_healthy'), links: ['cache:redis'] }),
    tap: idle({ network_mode: 'service:web' }),
    backup: idle({
      volumes_from: ['db:ro'],
      depends_on: { tool: { condition: 'service_started', required: false } },
    }),
    db: idle(),
    cache: idle(),
    tool: idle({ profiles: ['tools'] }),
  })
  const { order, edges } = await site.json('graph')
  expect(order).toEqual(['cache', 'db', 'backup', 'web', 'tap'])
  expect(edges.map(({ from, to, condition, via }) => [from, to, condition, ...via].join(' '))).toEqual([
    'backup db service_started volumes_from',
    'tap web service_started network_mode',
    'web cache service_started links',
    'web db service_healthy',
  ])
  expect((await site.ok('graph')).stdout).toContain(
    '2. web\n   ├─ cache  service_started (links)\n   └─ db  service_healthy',
  )
  expect((await site.ok('graph', { env: { COMPOSE_PROFILES: 'tools' } })).stdout).toContain(
    'tool  service_started (optional)',
  )
})

test('any service name is text in mermaid and dot', async ({ sandbox }) => {
  const site = project(sandbox, { end: idle(), '1a.b--c': idle(after('end')), _x_: idle(), constructor: idle() })
  expect((await site.ok('graph --format mermaid')).stdout.split('\n')).toEqual([
    'flowchart TD',
    '  s0["#95;x#95;"]',
    '  s1["constructor"]',
    '  s2["end"]',
    '  s3["1a.b--c"]',
    '  s3 -->|"service_started"| s2',
  ])
  expect((await site.ok('graph --format dot')).stdout).toContain('  "1a.b--c" -> "end" [label="service_started"];\n}')
  expect((await site.run('graph --format png')).exitCode).toBe(2)
})

test('a cycle is spelt out, and another inconsistency is given in the words of Compose', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const site = project(sandbox, { b: idle({ network_mode: 'service:a' }), a: idle(after('b')), 0: idle(after('b')) })
  const cycle = await site.failure('graph')
  expect(cycle).toMatchObject({ code: 'DependencyCycle', exitCode: 1 })
  expect(cycle.stderr).toContain(': a -> b -> a\n')
  site.write({ 'compose.yaml': { services: { a: idle(after('ghost')) } } })
  expect((await site.failure('graph')).details.join()).toContain('ghost')
})

test('a fresh checkout is drawn from its example, or else from the files as typed', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const services = {
    web: idle({ ...after('db'), environment: ['A=${A:?}'] }),
    db: idle(),
    tool: idle({ profiles: ['tools'] }),
  }
  const site = project(sandbox, services, { '.env.example': 'A=1\nCOMPOSE_PROFILES=tools\n' })
  expect(await site.json('graph')).toMatchObject({
    order: ['db', 'web'],
    notes: [expect.stringContaining('variable A')],
  })
  site.write({ 'sitectl.yaml': definition({ init_artifacts: [{ path: '.env', copy_from: '.env.example' }] }) })
  expect(await site.json('graph')).toMatchObject({
    order: ['db', 'tool', 'web'],
    notes: [expect.stringContaining('.env.example')],
  })
  expect(site.has('.env')).toBe(false)
})
