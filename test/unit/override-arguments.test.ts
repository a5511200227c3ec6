import { expect, test } from 'vitest'
import { masked } from '../../src/inspect/images/values.js'
import { dockerfileArgs } from '../../src/site/images/dockerfile-args.js'
import { parseRequests } from '../../src/workflows/images/requests.js'
import { settingsFor } from '../../src/workflows/images/settings.js'

const DIGEST = `sha256:${'0f'.repeat(32)}`

function settings(flags, services) {
  return settingsFor(parseRequests(flags), { project: 'p', raw: false, services: new Map(Object.entries(services)) })
}

test.for([
  ['redis', '7', 'redis:7'],
  ['localhost:5000/a/b', '1.10', 'localhost:5000/a/b:1.10'],
  ['Registry.example:443/a__b:old', 'new', 'Registry.example:443/a__b:new'],
  ['[::1]:5000/a:old', 'new', '[::1]:5000/a:new'],
  [`a@${DIGEST}`, 'new', 'a:new'],
  [`a:old@${DIGEST}`, 'new', 'a:new'],
  ['a:old', `new@${DIGEST}`, `a:new@${DIGEST}`],
])('%s with the tag %s', ([image, tag, value]) => {
  expect(settings({ tag: [`db=${tag}`] }, { db: { image } })).toEqual([{ service: 'db', value }])
})

test('a build arg belongs to the longest service name that fits, and its value may hold anything', () => {
  const services = { api: { build: {} }, 'api.v2': { build: {} } }
  expect(settings({ 'build-arg': ['api.v2.A=b=c\nd', 'api.java.version='] }, services)).toEqual([
    { service: 'api.v2', arg: 'A', value: 'b=c\nd' },
    { service: 'api', arg: 'java.version', value: '' },
  ])
})

test.for([
  [{}, 'Say what to set'],
  [{ tag: ['db'] }, '--tag takes SERVICE=TAG'],
  [{ tag: ['=1'] }, '--tag takes SERVICE=TAG'],
  [{ tag: ['db='] }, 'is not a tag'],
  [{ tag: [`db=${'x'.repeat(129)}`] }, 'is not a tag'],
  [{ image: ['db=Redis'] }, 'is not an image reference'],
  [{ image: ['db=a@sha256:abc'] }, 'is not an image reference'],
  [{ image: ['db=https://a/b'] }, 'is not an image reference'],
  [{ 'build-arg': ['TOKEN=hunter2'] }, '--build-arg takes SERVICE.ARG=VALUE, not "TOKEN=...".'],
  [{ tag: ['constructor=1'] }, 'no service named "constructor"'],
])('%j is refused', ([flags, message]) => {
  expect(() => settings(flags, { db: { image: 'a' } })).toThrow(message)
})

test.for([
  ['\ufeffarg BASE_IMAGE="a:1"\r\nFROM $BASE_IMAGE\r\n', 'a:1'],
  ['ARG BASE_IMAGE=\\\na:1\nFROM x\nARG BASE_IMAGE=b:2\n', 'a:1'],
  ['ARG V=1 BASE_IMAGE=a:$V\nFROM x\nARG BASE_IMAGE\n', 'a:1'],
  ['ARG HUB=hub\nARG BASE_IMAGE=${HUB}/${NAME:-a}${HUB:+:1}\nFROM x\n', 'given/a:1'],
  ['ARG BASE_IMAGE\nFROM x\n', null],
  ['# ARG BASE_IMAGE=a:1\nFROM x\n', undefined],
])('the default of BASE_IMAGE in %j', ([dockerfile, expected]) => {
  expect(dockerfileArgs(dockerfile, { HUB: 'given' }).get('BASE_IMAGE')).toBe(expected)
})

test.for([
  ['DB_PASSWORD', 'x', '***'],
  ['COMPOSER_AUTH', '{}', '***'],
  ['MIRROR', 'https://token@example.com/a', 'https://***@example.com/a'],
  ['BASE_IMAGE', `a@${DIGEST}`, `a@${DIGEST}`],
])('%s=%s is shown as %s', ([arg, value, shown]) => {
  expect(masked({ service: 'web', arg }, value)).toBe(shown)
})
