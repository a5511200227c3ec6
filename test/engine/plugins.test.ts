import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { SITECTL } from '../support/folder.js'
import { offlineTest, test } from '../support/sandbox.js'
import { databaseSite, SECRET } from '../support/stacks.js'

const sources = async (folder, options) =>
  (await folder.json('plugins', options)).plugins.map(
    ({ name, source, error }) => `${name} ${source}${error ? ' broken' : ''}`,
  )

/** A Go sitectl plugin that counts its calls and prints `reply`. */
function executable(sandbox, name, body) {
  const bin = sandbox.site({ [`sitectl-${name}`]: `#!/bin/sh\n${body}\n` }, 'home/bin')
  return { env: { PATH: `${bin.dir}:${process.env.PATH}` } }
}

test('a scaffolded plugin passes its own test, and keeps its port', { tags: 'versions' }, async ({ sandbox }) => {
  const { name } = sandbox
  const home = sandbox.site({}, 'work space')
  await home.ok(`plugins new ${name}`)
  expect(home.read(`${name}/README.md`)).toMatch(new RegExp(`^# sitectl-${name}\\n`))
  const bin = sandbox.site({ sitectl: `#!/bin/sh\nexec '${SITECTL}' "$@"\n` }, 'bin')
  await home.spawn('node', ['--test'], {
    cwd: home.path(name),
    env: { PATH: `${bin.dir}:${process.env.PATH}` },
    reject: true,
  })

  await home.ok(`plugins link ${name}`)
  await home.ok(`create ${name} --path site --setup-only`)
  const site = sandbox.site({}, 'work space/site')
  expect(site.read('.gitignore')).toContain('/.env\n/secrets/\n')
  expect(JSON.parse(await site.compose('config --format json')).services.web.ports[0].published).toBe('8000')
})

offlineTest(
  'the bundled plugin is a valid package by itself, and an installed one comes first',
  async ({ sandbox }) => {
    const home = sandbox.site()
    await home.ok(['plugins', 'install', fileURLToPath(new URL('../../plugins/drupal-example', import.meta.url))])
    expect(await sources(home)).toEqual(['drupal-example installed', 'drupal-example bundled'])
    expect((await home.ok('drupal-example --help')).stdout).toContain('drupal-example info')
  },
)

test('a broken plugin is named, and breaks nothing else', async ({ sandbox }) => {
  const home = sandbox.site({}, 'work')
  for (const name of ['yaml', 'code', 'gone', 'good']) {
    await home.ok(`plugins new ${name}`)
    await home.ok(`plugins link ${name}`)
  }
  home.write({
    'yaml/plugin.yaml': 'name: yaml\ncreate_definitons: []\n',
    'code/commands/code/info.js': 'throw new Error("boom")',
  })
  home.remove('gone')

  expect((await sources(home)).sort()).toEqual([
    'code linked',
    'drupal-example bundled',
    'gone linked broken',
    'good linked',
    'yaml linked broken',
  ])
  expect((await home.failure('create yaml --path x')).message).toMatch(
    /sitectl-yaml is broken: .*plugin.yaml:2:1: Unknown key/,
  )
  expect((await home.failure('code info')).message).toMatch(/sitectl-code is broken: .*boom/)
  expect((await home.ok('--help')).stdout).toContain('good')
  expect((await home.ok(`create good --path ${sandbox.name} --setup-only`)).stderr).not.toContain('broken')
  await home.ok('plugins uninstall gone')
  expect(await sources(home)).not.toContain('gone linked broken')
})

test('a plugin in the checkout gives data, and none of its code runs', async ({ sandbox }) => {
  const { create_definitions } = databaseSite()['sitectl.yaml']
  const site = sandbox.site({
    ...databaseSite(),
    'sitectl.yaml': { plugin: './kind', definition: 'default' },
    'kind/plugin.yaml': { name: 'kind', create_definitions: [{ name: 'other', default: true }, ...create_definitions] },
    'kind/package.json': '{"name":"kind","version":"1.0.0","oclif":{"commands":"./commands"}}',
    'kind/commands/kind/run.js': "require('fs').writeFileSync('ran', '')",
  })
  await site.up()
  expect((await sources(site))[0]).toBe('kind checkout')
  expect((await site.failure('kind run')).code).toBe('Usage')
  expect([site.has(SECRET.path), site.has('ran')]).toEqual([true, false])
})

test('a Go sitectl plugin drives reconcile, and is asked once per version of its file', async ({ sandbox }) => {
  const reply = (marker) => ({
    protocol_version: 1,
    ok: true,
    result: {
      name: 'legacy',
      can_create: true,
      create_definitions: [
        {
          name: 'default',
          min_cpu_cores: 2,
          init_artifacts: [
            { name: 'password', path: `./${SECRET.path}` },
            { path: 'certs/UID', value_from: 'HostUID' },
          ],
          init_volumes: [{ name: 'data' }],
          images: [{ service: 'db', image: '', image_pull_policy: 'IfNotPresent', build_policy: 'Never' }],
          docker_compose_init: [`false || echo "$(id -u)" > ${SECRET.path}`],
          docker_compose_up: [`touch ${marker} && docker compose up --remove-orphans -d`],
          docker_compose_down: ['docker compose down'],
          docker_compose_rollout: null,
        },
      ],
    },
  })
  const install = (marker) =>
    executable(
      sandbox,
      'legacy',
      `echo "$1 $SITECTL_RPC $(cat)" >> '${sandbox.root}/home/calls'\necho starting\ncat <<'END'\n${JSON.stringify(reply(marker))}\nEND`,
    )
  const site = sandbox.site({ 'compose.yaml': databaseSite()['compose.yaml'] })
  const options = install('first')
  await site.ok('config set-context shop --plugin legacy')
  expect((await site.up(options)).kinds).toEqual(['init', 'up'])
  expect((await site.up(options)).cache).toBe('hit')
  expect(await sources(site, options)).toContain('legacy executable')
  expect(site.read('../home/calls')).toBe('__sitectl-rpc 1 {"protocol_version":1,"method":"plugin.metadata"}\n')

  install('second')
  expect((await site.up(options)).causes).toBe('the definition changed')
  expect(site.has('second')).toBe(true)
})

offlineTest.for([
  ['is late', 'sleep 60', 'did not answer within 5 s'],
  ['says too much', 'yes', 'larger than the limit of 4 MiB'],
  ['fails', 'exit 3', 'metadata call failed (3)'],
  ['prints no JSON', 'echo usage', 'not JSON'],
  ['refuses', `echo '{"ok":false,"error":{"message":"too old"}}'`, 'too old'],
  ['speaks another version', `echo '{"ok":true,"protocol_version":2}'`, 'protocol_version must be one of 0, 1'],
])('an executable that %s is listed as broken', async ([, body, wording], { sandbox }) => {
  const { plugins } = await sandbox.site().json('plugins', executable(sandbox, 'bad', body))
  expect(plugins.find(({ name }) => name === 'bad').error.message).toContain(wording)
  expect(plugins[0]).toMatchObject({ name: 'drupal-example', definitions: [{ name: 'default' }] })
})
