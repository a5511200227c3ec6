import { expect, test } from 'vitest'
import { cannotBecomeReady } from '../../src/site/health/certainty.js'
import { takenPortIn } from '../../src/site/health/diagnose.js'
import { assessHealth } from '../../src/site/health/health.js'
import { urlsOf } from '../../src/site/urls.js'
import { container, NOW } from './observations.js'

const assess = (fields, oneShots = []) =>
  assessHealth({
    model: { services: { app: {} } },
    oneShots,
    containers: [container('app', fields)],
    at: NOW,
    starting: new Map(),
  })[0]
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
  expect(cannotBecomeReady(assess(fields), { since: NOW - 10, at: NOW, quietSince })).toBe(expected)
})

test.for([
  ['once, a moment ago', 1, 1000, {}, 'restarted'],
  ['once, three seconds ago', 1, 3000, {}, 'running'],
  ['six times in 24 s, and has run for 5 s', 6, 5000, {}, 'crashing'],
  ['six times in 24 s, and has run for 9 s', 6, 9000, {}, 'running'],
  ['six times in ten minutes, and has run for one', 6, 60_000, { age: 600_000 }, 'crashing'],
  [
    'six times in a row after days of work, and has run for a minute',
    6,
    60_000,
    { age: 1e9, backOff: 3200 },
    'running',
  ],
  ['six times before the last start was found good', 6, 5000, { known: { at: NOW - 1000, counts: {} } }, 'running'],
])('a container that crashed %s', ([, restartCount, ms, { age = 24_000, backOff = 200, known }, expected]) => {
  const startedAt = NOW - ms
  const detail = { restartCount, startedAt, createdAt: startedAt - age, finishedAt: startedAt - backOff }
  const facts = { model: { services: { app: {} } }, oneShots: [], at: NOW, crashes: known }
  expect(assessHealth({ ...facts, containers: [container('app', { detail })] })[0].reason.kind).toBe(expected)
})

test.for([
  [[0, 137], 'stopped stopped'],
  [[143, 1], 'stopped stopped'],
  [[1, 3], 'exited exited'],
  [[0, undefined], 'exited running'],
  [[143, undefined], 'stopped running'],
  [[137, undefined], 'exited running'],
])('services that ended with %j are %s', ([codes, expected]) => {
  const containers = codes.map((exitCode, index) =>
    container(`s${index}`, exitCode === undefined ? {} : { state: 'exited', exitCode }),
  )
  const services = assessHealth({ model: { services: { s0: {}, s1: {} } }, oneShots: [], containers, at: NOW })
  expect(services.map(({ reason }) => reason.kind).join(' ')).toBe(expected)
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
