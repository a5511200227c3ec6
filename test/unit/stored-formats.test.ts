import { cpSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, vi } from 'vitest'
import { parse } from 'yaml'
import { readYaml } from '../../src/lib/yaml-file.js'
import { siteFileSchema } from '../../src/plugins/schema.js'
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
