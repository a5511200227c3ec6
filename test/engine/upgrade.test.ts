import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, SECRET } from '../support/stacks.js'

function release(plugin, version, definition, files = {}) {
  plugin.write({
    'package.json': JSON.stringify({ name: 'sitectl-wiki', version, oclif: {} }),
    'plugin.yaml': { name: 'wiki', create_definitions: [{ template: './template', ...definition }] },
    ...files,
  })
}

test('a site outlives its plugin, and takes a new release only through upgrade', async ({ sandbox }) => {
  const plugin = sandbox.site({ 'template/compose.yaml': databaseSite()['compose.yaml'] }, 'plugin')
  const commands = { hello: { run: 'cat "$SITECTL_PLUGIN_DIR/hello"' } }
  release(plugin, '1.0.0', { name: 'first', init_artifacts: [SECRET], commands }, { hello: 'hi' })
  await plugin.ok('plugins link')
  const site = sandbox.site()
  await site.ok('create wiki --path .')
  await site.exec('db', 'echo kept > /data/file')

  const copy = { path: 'wiki.ini', copy_from: 'wiki.example.ini' }
  release(plugin, '2.0.0', { name: 'second', init_artifacts: [SECRET, copy] }, { 'template/wiki.example.ini': 'new' })
  expect((await site.up()).kinds).toEqual([])
  expect(await site.ok('hello')).toMatchObject({
    stdout: 'hi',
    stderr: expect.stringContaining('locked to wiki 1.0.0'),
  })

  const teammate = sandbox.site({}, `${sandbox.name}-mate`)
  for (const name of ['compose.yaml', 'sitectl.yaml', 'sitectl.lock']) teammate.write({ [name]: site.read(name) })
  const env = { SITECTL_DATA_DIR: `${sandbox.root}/other-data`, SITECTL_CONFIG_DIR: `${sandbox.root}/other-config` }
  expect((await teammate.up({ env })).kinds).toContain('up')
  const install = 'sitectl plugins install sitectl-wiki@1.0.0'
  expect(await teammate.run('hello', { env })).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(install) })
  expect((await teammate.json('doctor', { env })).checks.at(-1)).toMatchObject({
    status: 'warning',
    fix: [`Install it: ${install}`],
  })
  await teammate.ok('compose clean --yes', { env })

  await site.ok('upgrade --yes')
  await site.up()
  expect([site.read('wiki.ini'), await site.exec('db', 'cat /data/file')]).toEqual(['new', 'kept'])
})

test("a site's added artifact leaves the plugin's inferred ones in force", async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': { plugin: './plugin', init_artifacts: [{ path: 'uid', value_from: 'HostUID' }] },
    uid: `${process.getuid()}\n`,
    'plugin/plugin.yaml': { name: 'wiki', create_definitions: [{ name: 'a', docker_compose_init: ['echo x > key'] }] },
    'compose.yaml': { services: { web: idle({ secrets: ['key'] }) }, secrets: { key: { file: 'key' } } },
  })
  expect((await site.reconcile('--dry-run')).causes).toContain('key')
})

test("validate checks a plugin's package and template", async ({ sandbox }) => {
  const plugin = sandbox.site({
    'template/compose.yaml': { services: { web: idle({ environment: ['TITLE=${TITLE:?}'] }) } },
    'template/.env.example': '',
    'template/.env': 'LEFT=over',
    'template/.gitignore': '',
  })
  const first = {
    name: 'a',
    options: [{ key: 'TITLE' }],
    init_artifacts: [{ path: '.env', copy_from: '.env.example' }],
    images: [{ service: 'wbe' }],
  }
  plugin.write({
    'package.json': JSON.stringify({ name: 'wiki', version: '1.0.0', files: ['./plugin.yaml'] }),
    'plugin.yaml': {
      name: 'wiki',
      create_definitions: [
        { ...first, template: 'template' },
        { name: 'b', template: 'absent' },
      ],
    },
  })
  const { exitCode, stdout } = await plugin.run('validate --json')
  const found = JSON.parse(stdout).findings.map(({ rule, place }) => `${rule} ${place.replace(/:.*/, '')}`)
  expect([exitCode, ...found.filter((each) => !each.startsWith('unpinned')).sort()]).toEqual([
    1,
    'generated-file-in-template template/.env',
    'gitignore-not-packed template/.gitignore',
    'not-packed package.json',
    'option-not-in-example plugin.yaml',
    'package-name package.json',
    'template-missing plugin.yaml',
    'unknown-service plugin.yaml',
  ])
})
