/** @module-tag versions */
import { basename } from 'node:path'
import { expect } from 'vitest'
import { readEnvFiles } from '../../src/compose/env-file.js'
import { composeFiles } from '../../src/compose/files.js'
import { test } from '../support/sandbox.js'
import { definition, idle } from '../support/stacks.js'

const filesFor = (...names) =>
  Object.fromEntries(names.map((name) => [`${name}.yml`, { services: { [name]: idle() } }]))

test.for([
  ['a byte order mark and CRLF', '\uFEFF# é\r\nCOMPOSE_FILE=a.yml\r\n'],
  ['tabs, and no final newline', '\tCOMPOSE_FILE\t=\ta.yml\t'],
  ['comments', "  # it's\nexport COMPOSE_FILE = a.yml # b.yml\n#COMPOSE_FILE=b.yml"],
  ['a colon for the equals sign', 'COMPOSE_FILE: "a.yml"\n'],
  ['a bare key and an empty value', 'A\nB=\nCOMPOSE_FILE=a.yml\n'],
  ['Latin-1', Buffer.from('A=é\nCOMPOSE_FILE=a.yml\n', 'latin1')],
  ['a list that grows', 'COMPOSE_FILE=a.yml\nCOMPOSE_FILE=${COMPOSE_FILE}:b.yml\n'],
  ['defaults', 'B=b\nCOMPOSE_FILE=${UNSET:-a}.yml${UNSET:+:c.yml}${B:+:${B}.yml}\n'],
  ['a variable that the shell has too', 'FROM_SHELL=a\nCOMPOSE_FILE=$FROM_SHELL.yml\n'],
  ['values of several lines', 'COMPOSE_FILE=a.yml\nA="x\\"\nCOMPOSE_FILE=b.yml\n"\nB=\'\nCOMPOSE_FILE=b.yml\'\n'],
])('an .env with %s names the same files for sitectl as for Compose', async ([, content], { sandbox }) => {
  const site = sandbox.site({ ...filesFor('a', 'b', 'compose'), '.env': content })
  const env = { FROM_SHELL: 'b' }
  const theirs = (await site.compose('config --services', { env })).split('\n').sort()
  expect(composeFiles({ dir: site.dir, env }).loaded.map((file) => basename(file, '.yml'))).toEqual(theirs)
})

test('quotes and dollars give the values that Compose gives', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { app: idle({ env_file: '.env' }) } },
    '.env': 'A=a#b\nB=\'$A \\\'\'\nC="$A\\n\\"\\$A"\nD=$$A\nE=\nF=${E-x}${E:-y}${A:?z}\n',
  })
  const printed = (await site.compose('config --format json')).replaceAll('$$', '$')
  expect(readEnvFiles([site.path('.env')], {})).toEqual(JSON.parse(printed).services.app.environment)
})

test.for([
  ['UTF-16', Buffer.from('\uFEFFPASSWORD=hunter2\r\n', 'utf16le'), 'encoding UTF-8'],
  ['an accent in the project name', 'COMPOSE_PROJECT_NAME=Café\n', 'Correct COMPOSE_PROJECT_NAME'],
])('an .env with %s gets its way out', async ([, content, remedy], { sandbox }) => {
  const site = sandbox.site({ ...filesFor('compose'), 'sitectl.yaml': definition(), '.env': content })
  expect((await site.failure('compose up')).advice.join()).toContain(remedy)
})

test('an example whose lines end in CR alone is named, and not copied', async ({ sandbox }) => {
  const init_artifacts = [{ path: '.env', copy_from: '.env.example', generate: ['PASSWORD'] }]
  const files = { 'sitectl.yaml': definition({ init_artifacts }), '.env.example': 'PASSWORD=\rUSER=shop\r' }
  const site = sandbox.site({ ...filesFor('compose'), ...files })
  expect((await site.failure('up')).message).toBe(`${site.path('.env.example')}:1: a line ends in CR alone.`)
  expect(site.has('.env')).toBe(false)
})

test("unset variables take one line, after Compose's reason", async ({ sandbox }) => {
  const environment = Array.from({ length: 40 }, (_, index) => `V${index}=\${V${index}}`)
  const site = sandbox.site({
    'compose.yaml': { services: { app: idle({ environment, volumes: ['${DATA}:/data'] }) } },
  })
  const { details, advice } = await site.failure('status')
  expect(details).toEqual([expect.stringContaining('invalid spec'), expect.stringMatching(/No value is set .* more/)])
  expect(advice.join()).toContain('sitectl init')
  const [finding] = JSON.parse((await site.run('validate --json')).stdout).findings
  expect(finding).toMatchObject({ message: expect.stringContaining('No value is set'), fix: advice[0] })
})

test('a folder that gives no project name asks for one, and takes it from an example', async ({ sandbox }) => {
  const site = sandbox.site(filesFor('compose'), '日本語')
  expect((await site.failure('init --yes')).advice.join()).toContain('COMPOSE_PROJECT_NAME=')
  site.write({ '.env.example': `COMPOSE_PROJECT_NAME=${sandbox.name}\n` })
  await site.ok('init --yes')
  expect((await site.up()).project.name).toBe(sandbox.name)
})
