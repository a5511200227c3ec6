import { cpSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, vi } from 'vitest'
import { parse } from 'yaml'
import { readYaml } from '../../src/lib/yaml-file.js'
import { lockedFiles, readLock } from '../../src/plugins/lock-file.js'
import { siteFileSchema } from '../../src/plugins/schema.js'
import { loadSite } from '../../src/site/site.js'
import { readRecord } from '../../src/state/record.js'
import { offlineTest as test } from '../support/sandbox.js'

const sample = (name) => fileURLToPath(new URL(`../stored/${name}`, import.meta.url))
const contentOf = (name) => parse(readFileSync(sample(name), 'utf8'))

const RECORDS = ['record-1.json', 'record-1-every-key.json']

test.for(RECORDS)('%s opens whole, from where it was stored', (name, { sandbox }) => {
  cpSync(sample(name), `${sandbox.state.data}/checkouts/e7c7ea0ba435fd310e06a812a878b49a.json`)
  vi.stubEnv('SITECTL_DATA_DIR', sandbox.state.data)
  expect(readRecord('/srv/shop')).toEqual(contentOf(name))
})

test('contexts of version 1 open whole', async ({ sandbox }) => {
  cpSync(sample('config-1.json'), `${sandbox.state.config}/config.json`)
  expect(await sandbox.site().json('config view')).toEqual(contentOf('config-1.json'))
})

test('a sitectl.yaml of the first release opens whole', () => {
  expect(readYaml(sample('sitectl-1.yaml'), siteFileSchema)).toEqual(contentOf('sitectl-1.yaml'))
})

test('a lock of version 1 opens whole, and runs a site whose plugin is not installed', async ({ sandbox }) => {
  const site = sandbox.site({ 'sitectl.yaml': 'plugin: wiki', 'sitectl.lock': readFileSync(sample('lock-1.json')) })
  const lock = contentOf('lock-1.json')
  expect(readLock(site.dir)).toEqual(lock)
  expect(Object.fromEntries(lockedFiles(site.dir, readLock(site.dir)))).toEqual(lock.files)
  expect((await loadSite({ dir: site.dir, env: {} })).definition).toEqual(lock.definition)
})

const LOCK = readFileSync(sample('lock-1.json'), 'utf8')

test('a lock with CRLF and a byte order mark opens the same', ({ sandbox }) => {
  const site = sandbox.site({ 'sitectl.lock': `\uFEFF${LOCK.replaceAll('\n', '\r\n')}` })
  expect(readLock(site.dir)).toEqual(contentOf('lock-1.json'))
})

test.for([
  ['a higher version', LOCK.replace('"version": 1', '"version": 2'), 'from a newer sitectl'],
  ['a new key in its definition', LOCK.replace('"template"', '"novelty"'), 'from a newer sitectl'],
  ['a merge conflict', `<<<<<<< ours\n${LOCK}`, 'merge conflict'],
  ['nothing', '', 'is not JSON'],
  ['no map', 'null', 'is damaged'],
  ['a path that leaves the checkout', LOCK.replace('"compose.yaml"', '"../a"'), 'inside the checkout'],
])('a lock with %s is refused', ([, content, wording], { sandbox }) => {
  const { dir } = sandbox.site({ 'sitectl.lock': content })
  expect(() => lockedFiles(dir, readLock(dir))).toThrow(
    expect.objectContaining({ code: 'FileInvalid', message: expect.stringContaining(wording) }),
  )
})
