import { expect, test } from 'vitest'
import { cannotBecomeReady, onProbation } from '../../src/site/health/certainty.js'
import { takenPortIn } from '../../src/site/health/diagnose.js'
import { assessHealth } from '../../src/site/health/health.js'
import { urlsOf } from '../../src/site/urls.js'
import { container, NOW } from './observations.js'

const assess = (fields, oneShots = []) =>
  assessHealth({ model: { services: { app: {} } }, oneShots, containers: [container('app', fields)], at: NOW })[0]
const startedAgo = (ms, more = {}) => ({ young: true, detail: { startedAt: NOW - ms, ...more } })

test.for([
  [{}, [], 'ready'],
  [{ health: 'healthy', young: true }, [], 'ready'],
  [{ health: 'starting' }, [], 'starting'],
  [{ health: 'unhealthy' }, [], 'failed'],
  [startedAgo(499), [], 'starting'],
  [startedAgo(500), [], 'ready'],
  [{ state: 'exited', exitCode: 0 }, [], 'failed'],
  [{ state: 'exited', exitCode: 0 }, ['app'], 'completed'],
  [{ state: 'exited', exitCode: 1 }, ['app'], 'failed'],
  [{}, ['app'], 'starting'],
  [{ state: 'restarting', exitCode: 0 }, ['app'], 'failed'],
  [{ state: 'dead' }, [], 'failed'],
  [{ state: 'created' }, [], 'absent'],
  [{ role: 'one-off' }, [], 'absent'],
])('%j with the one-shots %j is %s', ([fields, oneShots, status]) => {
  expect(assess(fields, oneShots).status).toBe(status)
})

test.for([
  ['it exited', { state: 'exited', exitCode: 1 }, undefined, true],
  ['it crashed twice', { state: 'restarting', detail: { restartCount: 2 } }, NOW, false],
  ['it crashed three times', { state: 'restarting', detail: { restartCount: 3 } }, NOW, true],
  ['it crashes while another service starts', { state: 'restarting', detail: { restartCount: 9 } }, undefined, false],
  ['it fell ill in this run', { health: 'unhealthy', detail: { startedAt: NOW } }, undefined, true],
  [
    'it was ill before',
    { health: 'unhealthy', detail: { startedAt: 0, lastProbe: { startedAt: NOW - 1 } } },
    NOW,
    false,
  ],
  [
    'it was ill before and failed a new probe',
    { health: 'unhealthy', detail: { startedAt: 0, lastProbe: { startedAt: NOW + 1 } } },
    NOW,
    true,
  ],
])('whether to give up on a service when %s', ([, fields, quietSince, expected]) => {
  expect(cannotBecomeReady(assess(fields), { since: NOW - 10, quietSince })).toBe(expected)
})

test.for([
  [1000, 'starting'],
  [3000, 'ready'],
])('a container that restarted %i ms ago is %s', ([ms, status]) => {
  const health = assess(startedAgo(ms, { restartCount: 1 }))
  expect(onProbation(health, [health.container], NOW).status).toBe(status)
})

test.for([
  [
    'driver failed programming external connectivity on endpoint a (1f): Bind for 0.0.0.0:8080 failed: port is already allocated',
    8080,
  ],
  ['Error starting userland proxy: listen tcp6 [::]:443: bind: address already in use', 443],
  ['failed to bind host port for 127.0.0.1:81:172.18.0.2:80/tcp: address already in use', 81],
  [
    'Ports are not available: exposing port TCP 0.0.0.0:90 -> 0.0.0.0:0: bind: Only one usage of each socket address',
    90,
  ],
  ['Bind for :::53 failed: port is already allocated', 53],
  ['dial tcp 127.0.0.1:80: connection refused', undefined],
])('the taken port in "%s"', ([error, port]) => {
  expect(takenPortIn(error)).toBe(port)
})

test.for([
  [
    [
      ['0.0.0.0', 8080, 80],
      ['::', 8081, 80],
    ],
    {},
    ['http://localhost:8080'],
  ],
  [
    [
      ['127.0.0.1', 443, 443],
      ['127.0.0.1', 80, 80],
    ],
    {},
    ['http://localhost', 'https://localhost'],
  ],
  [
    [
      ['::1', 81, 80],
      ['0.0.0.0', 3306, 3306],
    ],
    {},
    ['http://[::1]:81'],
  ],
  [[['0.0.0.0', 81, 80]], { DOCKER_HOST: 'ssh://me@host.example' }, ['http://host.example:81']],
])('the URLs of %j', ([published, env, expected]) => {
  const ports = published.map(([hostIp, hostPort, containerPort]) => ({
    hostIp,
    hostPort,
    containerPort,
    protocol: 'tcp',
  }))
  expect(urlsOf([container('web', { ports })], env).map(({ url }) => url)).toEqual(expected)
})
