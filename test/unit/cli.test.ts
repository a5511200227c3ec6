import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { expect } from 'vitest'
import { SHORT_VERBS } from '../../src/cli/route.js'
import { SITECTL } from '../support/folder.js'
import { offlineTest as test } from '../support/sandbox.js'

const fromPackage = createRequire(join(realpathSync(SITECTL), '../../package.json'))

test.for([
  ['confg view', 'config view'],
  ['lgos web', 'logs'],
  ['reconcile', 'compose reconcile'],
  ['plugins isntall x', 'plugins install'],
  ['drupal-example inof', 'drupal-example info'],
])('sitectl %s suggests %s', async ([typed, guess], { sandbox }) => {
  expect(await sandbox.site().failure(typed)).toMatchObject({
    exitCode: 2,
    advice: [`Did you mean: sitectl ${guess}`, expect.any(String)],
  })
})

test('the help leads with the daily commands, and has every short verb', async ({ sandbox }) => {
  const { stdout } = await sandbox.site().ok('-h')
  const names = [...stdout.matchAll(/^ {2}([a-z-]+) +\S/gm)].map(([, name]) => name)
  expect(names.slice(0, 2)).toEqual(['up', 'status'])
  expect(names).toEqual(expect.arrayContaining(SHORT_VERBS))
})

test('an argument that a command does not take is named', async ({ sandbox }) => {
  const { exitCode, stderr } = await sandbox.site().run('status db')
  expect([exitCode, stderr]).toEqual([2, 'Error: sitectl status takes no argument, but got "db".'])
})

test.for(['config view', 'config view --json'])('%s says when the disk is full', async (command, { sandbox, skip }) => {
  skip(!existsSync('/dev/full'))
  const { exitCode, stderr } = await sandbox.site().spawn('sh', ['-c', `"$0" ${command} >/dev/full`, SITECTL])
  expect([exitCode, stderr]).toEqual([1, 'Error: Cannot write the output: no space is left on the device.'])
})

test('an old Node gets one line', async ({ sandbox }) => {
  const site = sandbox.site({ 'old.cjs': 'delete process.getBuiltinModule' })
  const { exitCode, stderr } = await site.run('status', { env: { NODE_OPTIONS: '--require ./old.cjs' } })
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^Error: sitectl cannot run on Node .*$/)])
})

test('bash completes commands and flags', async ({ sandbox }) => {
  const home = sandbox.site()
  const setup = (await home.ok('autocomplete script bash')).stdout
  await home.ok('autocomplete --refresh-cache')
  const complete = async (...words) => {
    const script = `${setup}\nCOMP_WORDS=(sitectl "$@"); COMP_CWORD=$#; _sitectl_autocomplete; echo "\${COMPREPLY[*]}"`
    return (await home.spawn('bash', ['-c', script, 'bash', ...words])).stdout
  }
  expect(await complete('compose', 'rec')).toBe('reconcile')
  expect(await complete('compose', 'reconcile', '--dry')).toBe('--dry-run')
  expect(await complete('lo')).toBe('logs')
  expect(await complete('drupal-example', 'i')).toBe('info')
})

test('the package exports the JSON Schemas and the API for authors', async () => {
  const resolve = fromPackage.resolve
  const schema = JSON.parse(readFileSync(resolve('sitectl/schema/plugin.json'), 'utf8'))
  const { images } = schema.properties.create_definitions.items.properties
  expect(images.items).toMatchObject({
    additionalProperties: false,
    properties: { build_policy: { enum: expect.arrayContaining(['OnChange']) } },
  })
  expect(Object.keys(await import(resolve('sitectl')))).toEqual(
    expect.arrayContaining(['SiteCommand', 'SitectlError', 'Flags']),
  )
})

test('the package has no dependencies, so no range can reach a release that needs a newer Node', () => {
  expect(fromPackage('sitectl/package.json').dependencies).toBeUndefined()
})
