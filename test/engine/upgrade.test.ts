import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { SITECTL } from '../support/folder.js'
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
  release(
    plugin,
    '1.0.0',
    { name: 'first', init_artifacts: [SECRET], commands, options: [{ key: 'MAIL' }] },
    { hello: 'hi' },
  )
  await plugin.ok('plugins link')
  const site = sandbox.site()
  await site.ok('create wiki --path . --set MAIL=a')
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
  for (const _round of [1, 2]) expect((await teammate.ok('up', { env })).stderr).toContain('requires a value for MAIL')
  const install = 'sitectl plugins link FOLDER (it was linked from a folder; ask whoever made the site for wiki 1.0.0)'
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
    commands: { hello: { run: 'sh "$SITECTL_PLUGIN_DIR/my scripts/hello" $SITECTL_PLUGIN_DIR/absent' } },
  }
  plugin.write({
    'my scripts/hello': '',
    'package.json': `\uFEFF${JSON.stringify({ name: 'wiki', version: '1.0.0', files: ['./plugin.yaml'] })}`,
    'plugin.yaml': {
      name: 'wiki',
      create_definitions: [
        { ...first, template: 'template' },
        { name: 'b', template: 'absent' },
      ],
    },
  })
  const { exitCode, stdout } = await plugin.run('validate --json')
  expect(stdout).toContain('leave my scripts/hello')
  const found = JSON.parse(stdout).findings.map(({ rule, place }) => `${rule} ${place.replace(/:.*/, '')}`)
  expect([exitCode, ...found.filter((each) => !each.startsWith('unpinned')).sort()]).toEqual([
    1,
    'generated-file-in-template template/.env',
    'gitignore-not-packed template/.gitignore',
    'not-packed package.json',
    'option-not-in-example plugin.yaml',
    'package-name package.json',
    'plugin-file-missing plugin.yaml',
    'template-missing plugin.yaml',
    'unknown-service plugin.yaml',
  ])
})

test("a repeated create takes the plugin's correction, whose commands end cleanly on streams", async ({ sandbox }) => {
  const command = (body) => `import { createWriteStream } from 'node:fs'
    import { createGzip } from 'node:zlib'
    import { PassThroughCommand } from 'sitectl'
    export default class extends PassThroughCommand {
      async execute() {
        const [site, [file, ...words], gzip] = [await this.openSite(), this.argv, createGzip()]
        ${body}
      }
    }`
  const plugin = sandbox.site(
    {
      'commands/wiki/save.js': command("await site.execToFile('web', words, file, { through: gzip })"),
      'commands/wiki/pipe.js': command(`gzip.pipe(file === '-' ? process.stdout : createWriteStream(file))
      process.exitCode = await site.exec('web', words, { stdout: gzip })`),
    },
    'plugin',
  )
  const files = (name) => ({
    'package.json': `\uFEFF${JSON.stringify({ name: 'sitectl-wiki', version: '1.0.0', type: 'module', oclif: { commands: './commands' } })}`,
    'template/compose.yaml': { services: { [name]: idle() } },
  })
  release(plugin, '1.0.0', { name: 'a', init_artifacts: [SECRET], docker_compose_init: ['false'] }, files('wbe'))
  await plugin.ok('plugins link')
  const site = sandbox.site()
  expect((await site.failure('create wiki --path .')).advice.at(-2)).toContain('repeat the create command')
  release(plugin, '1.0.0', { name: 'a' }, files('web'))
  await site.ok('create wiki --path .')

  expect((await site.run('wiki save backup.gz true')).stderr).toContain('without a byte order mark')
  plugin.write({ 'package.json': plugin.read('package.json').slice(1) })
  await site.ok('wiki save backup.gz echo whole')
  expect(await site.run('wiki save backup.gz false')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('was not written'),
  })
  expect(gunzipSync(readFileSync(site.path('backup.gz'))).toString()).toBe('whole\n')
  expect(site.files().filter((name) => name.startsWith('backup'))).toEqual(['backup.gz'])

  const cut = await site.spawn('bash', [
    '-c',
    '"$0" wiki pipe - cat /dev/urandom | head -c 9 >/dev/null; exit $PIPESTATUS',
    SITECTL,
  ])
  expect([cut.exitCode, cut.stderr]).toEqual([141, expect.not.stringContaining('Error')])
  const { exitCode, stderr } = await site.run('wiki pipe absent/x.gz cat /dev/urandom')
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^Error: .*absent\/x\.gz/)])
  expect(stderr).not.toMatch(/^\s+at /m)
})
