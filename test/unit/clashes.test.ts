import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { startsPlainly } from '../../src/reconcile/blockers/certainty.js'
import { isPortBusy, listsListener } from '../../src/site/clashes/host-ports.js'
import { findPortClashes, wantedPorts } from '../../src/site/clashes/ports.js'
import { findEditedSubnets, findSubnetClashes } from '../../src/site/clashes/subnets.js'
import { changedPasswords, passwordsToRecord } from '../../src/site/data/passwords.js'
import { listenOnLoopback } from '../support/stacks.js'

const publishing = (port, more = {}) => ({
  ports: [{ target: 80, published: '80', ...port }],
  networks: { default: null },
  ...more,
})
const held = (port = {}) => ({ address: '0.0.0.0', port: 80, protocol: 'tcp', holder: { kind: 'process' }, ...port })
const clashes = (services, holders, oneShots = []) =>
  findPortClashes(wantedPorts({ name: 'shop', services, networks: { inner: { internal: true } } }), holders, oneShots)

test.for([
  ['the same port', publishing(), [held()], true],
  ['another protocol', publishing({ protocol: 'udp' }), [held()], false],
  ['one address against all', publishing({ host_ip: '127.0.0.1' }), [held()], true],
  ['all addresses against one', publishing(), [held({ address: '127.0.0.1' })], true],
  ['two addresses', publishing({ host_ip: '127.0.0.2' }), [held({ address: '127.0.0.1' })], false],
  ['two families', publishing({ host_ip: '::1' }), [held()], false],
  ['IPv6', publishing({ host_ip: '::1' }), [held({ address: '::' })], true],
  ['a range with room', publishing({ published: '80-81' }), [held()], false],
  ['a full range', publishing({ published: '80-81' }), [held(), held({ port: 81 })], true],
  ['any free port', publishing({ published: '0' }), [held({ port: 0 })], false],
  ["the host's network", publishing({}, { network_mode: 'host' }), [held()], false],
  ['an internal network', publishing({}, { networks: { inner: null } }), [held()], false],
  ['no replicas', publishing({}, { scale: 0 }), [held()], false],
  ['two replicas', publishing({}, { scale: 2 }), [], true],
])('ports: %s', ([, web, holders, expected]) => {
  expect(clashes({ web }, holders).length > 0).toBe(expected)
})

test('two services cannot share a port, unless one gives it back', () => {
  const services = { a: publishing(), b: publishing() }
  expect(clashes(services, [])).toMatchObject([{ wanted: { service: 'b' }, holder: { service: 'a' } }])
  expect([clashes(services, [], ['a']), clashes(services, [], ['b'])]).toEqual([[], []])
})

test('a busy host port is found for its own protocol', async () => {
  const { server, port } = await listenOnLoopback()
  const socket = createSocket('udp4')
  await once(socket.bind(0, '127.0.0.1'), 'listening')
  const isBusy = (number, protocol) => isPortBusy({ address: '127.0.0.1', port: number, protocol })
  const found = [await isBusy(port, 'tcp'), await isBusy(socket.address().port, 'udp'), await isBusy(port, 'udp')]
  server.close()
  socket.close()
  expect(found).toEqual([true, true, false])
})

test("Linux's list of sockets shows who listens on a port that only root may bind", () => {
  const tables = '   0: 0100007F:0050 00000000:0000 0A 0\n   1: 00000000:01BB 0100007F:9000 01 0'
  const listens = (address, port) => listsListener(tables, { address, port, protocol: 'tcp' })
  expect([listens('0.0.0.0', 80), listens('127.0.0.1', 80)]).toEqual([true, true])
  expect([listens('127.0.0.2', 80), listens('0.0.0.0', 443)]).toEqual([false, false])
})

test.for([
  ['10.1.2.0/24', { subnets: ['10.1.0.0/16'] }, 1, 0],
  ['10.0.0.0/8', { subnets: ['10.1.0.0/16'] }, 1, 0],
  ['10.2.0.0/16', { subnets: ['10.1.0.0/16'] }, 0, 0],
  ['fd00:1::/64', { subnets: ['10.1.0.0/16', 'fd00:1::/48'] }, 1, 0],
  ['10.1.0.0/99', { subnets: ['10.1.0.0/16'] }, 0, 0],
  ['fd00:0001::/64', { name: 'shop_default', project: 'shop', subnets: ['fd00:1::/64'] }, 0, 0],
  ['10.1.2.0/24', { name: 'shop_default', project: 'shop', subnets: ['10.1.0.0/16'] }, 0, 1],
  ['10.1.2.0/24', { name: 'shop_default', project: 'proxy', subnets: ['10.1.0.0/16'] }, 0, 0],
])('the subnet %s beside %j', ([subnet, network, overlaps, edits]) => {
  const model = {
    name: 'shop',
    services: { web: publishing() },
    networks: { default: { name: 'shop_default', enable_ipv6: true, ipam: { config: [{ subnet }] } } },
  }
  const existing = [{ name: 'other', driver: 'bridge', ...network }]
  expect([findSubnetClashes(model, existing).length, findEditedSubnets(model, existing).length]).toEqual([
    overlaps,
    edits,
  ])
})

test.for([
  [['docker compose pull', ['docker', 'compose', 'up', '-d', '--wait-timeout', '9'], './seed'], true],
  [['docker network create edge', 'docker compose up -d'], false],
  [['docker compose up -d web'], false],
  [['docker compose -f other.yaml up -d'], false],
  [['docker compose up -d --pull always'], false],
  [['docker compose up -d || true'], false],
  [[], false],
])('whether %j starts the whole site as it is', ([commands, expected]) => {
  expect(startsPlainly(commands)).toBe(expected)
})

test("a database's password is remembered from when its data is made", () => {
  const model = (POSTGRES_PASSWORD) => ({
    name: 'shop',
    services: {
      db: { environment: { POSTGRES_PASSWORD }, volumes: [{ type: 'volume', source: 'data', target: '/data' }] },
    },
    volumes: { data: { name: 'shop_data' } },
  })
  const record = (password, state, recorded, isReady) =>
    passwordsToRecord('/shop', model(password), [{ kind: 'volume', source: 'shop_data', state }], recorded, isReady)
  const changes = (recorded) => changedPasswords('/shop', model('second'), recorded).map(({ setting }) => setting)
  const first = record('first', 'absent', undefined, false)
  expect(JSON.stringify(first)).not.toContain('first')
  expect(changes(record('second', 'present', first, true))).toEqual(['POSTGRES_PASSWORD'])
  expect(changes(record('second', 'absent', first, false))).toEqual([])
  // Of adopted data, a password is known only once it has worked.
  expect(changes(record('first', 'present', undefined, false))).toEqual([])
  expect(changes(record('first', 'present', undefined, true))).toEqual(['POSTGRES_PASSWORD'])
})
