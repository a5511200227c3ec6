import { tmpdir } from 'node:os'
import { expect, test } from 'vitest'
import { stopSteps } from '../../src/reconcile/teardown/stop-order.js'
import { mainUrl } from '../../src/site/urls.js'
import { withReplaced } from '../../src/state/image-record.js'
import { siteNamed } from '../../src/state/known-sites.js'

test('a name that two sites have is refused, unless only one of them can be used', () => {
  const [here, there, gone] = [tmpdir(), process.cwd(), '/no/such/folder'].map((dir) => ({ name: 'shop', dir }))
  expect(() => siteNamed([here, there], 'shop', { inUse: true })).toThrow('"shop" stands for 2 sites')
  expect(() => siteNamed([here, gone], 'shop')).toThrow('"shop" stands for 2 sites')
  expect(siteNamed([gone, here], 'shop', { inUse: true })).toBe(here)
  expect(siteNamed([here, there, gone], '/no/such/folder/')).toBe(gone)
})

test('a stopped service still orders those around it, and a cycle ends', () => {
  const container = (service, dependsOn, state = 'running') => ({ project: 'shop', service, dependsOn, state })
  const order = (...containers) => stopSteps(containers).map((step) => step.containers.map(({ service }) => service))
  expect(order(container('db', []), container('job', ['db'], 'exited'), container('web', ['job']))).toEqual([
    ['web'],
    ['db'],
  ])
  expect(order(container('a', ['b']), container('b', ['a']))).toEqual([['a', 'b']])
})

test("the main URL is the proxy's entrance, also when its port has moved past the dashboard's", () => {
  const service = (name, ...pairs) => ({
    service: name,
    role: 'replica',
    ports: pairs.map(([hostPort, containerPort]) => ({ hostIp: '0.0.0.0', hostPort, containerPort, protocol: 'tcp' })),
  })
  const all = [
    service('app', [3000, 3000]),
    service('mailpit', [8025, 8025]),
    service('traefik', [8080, 8080], [8081, 80]),
  ]
  expect(mainUrl(all, {}).url).toBe('http://localhost:8081')
  expect(mainUrl([service('adminer', [81, 80]), service('shop', [3000, 3000])], {}).service).toBe('shop')
})

test('a build counts as replaced until the checkout has it again, and a pulled image never does', () => {
  const [one, two] = ['1', '2'].map((id) => ({ app: { id, name: 'shop-app' } }))
  const former = withReplaced(undefined, one, { app: { id: '', name: 'shop-app' } })
  expect(withReplaced(former, {}, two)).toEqual([one.app])
  expect(withReplaced(former, {}, one)).toBeUndefined()
  expect(withReplaced(undefined, { app: { id: '1', pulled: true } }, two)).toBeUndefined()
})
