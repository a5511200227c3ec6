import { expect } from 'vitest'
import { offlineTest, test } from '../support/sandbox.js'
import { definition, idle } from '../support/stacks.js'

const names = async (folder) => (await folder.json('config get-contexts')).contexts.map(({ name }) => name)

offlineTest('contexts are saved, changed key by key, chosen and deleted', async ({ sandbox }) => {
  const site = sandbox.site()
  await site.ok('config set-context my.shop --plugin wiki --compose-file a.yaml -f b.yaml --env-file x.env')
  await site.ok(['config', 'set-context', 'my.shop', '--plugin', '', '--compose-project-name', 'shop'])
  expect((await site.json('config view')).contexts).toEqual([
    {
      name: 'my.shop',
      type: 'local',
      'project-dir': site.dir,
      'compose-project-name': 'shop',
      'compose-file': ['a.yaml', 'b.yaml'],
      'env-file': ['x.env'],
    },
  ])
  expect((await site.failure('config current-context')).code).toBe('ContextNotFound')
  await site.ok('config use-context my.shop')
  expect((await site.ok('config current-context')).stdout).toBe('my.shop')

  for (const args of [
    'use-context nope',
    'delete-context nope',
    'set-context x --type remote',
    'set-context x --compose-project-name Shop',
  ]) {
    expect((await site.failure(`config ${args}`)).advice).not.toEqual([])
  }
  await site.ok('config delete-context my.shop')
  expect(await site.json('config get-contexts')).toEqual({ 'current-context': null, contexts: [] })
})

offlineTest('writes at the same time lose no context', async ({ sandbox }) => {
  const site = sandbox.site()
  const all = [...'abcdefghij']
  await Promise.all(all.map((name) => site.ok(`config set-context ${name}`)))
  expect((await names(site)).sort()).toEqual(all)
})

offlineTest('a damaged file of contexts is named and never overwritten', async ({ sandbox }) => {
  const config = sandbox.site({ 'config.json': '{"version":1,"contexts":[' }, 'config')
  expect((await config.failure('config set-context a')).message).toContain(config.path('config.json'))
  expect(config.read('config.json')).toBe('{"version":1,"contexts":[')
})

offlineTest("the Go sitectl's contexts are imported, and its file is left as it was", async ({ sandbox }) => {
  const text = `current-context: shop
contexts:
    - { name: shop, site: shop, plugin: drupal, type: local, docker-socket: /var/run/docker.sock, project-name: old-shop,
        project-dir: ~/shop, ssh-user: "", ssh-port: 22, ssh-key: /keys/id, env-file: [], extra: { drupal: { root: web } } }
    - { name: live, plugin: core, type: remote, docker-socket: /run/user/7/docker.sock, project-dir: /srv/shop,
        ssh-user: deploy, ssh-hostname: shop.example.com, ssh-port: 2222, env-file: [.env, live.env] }
    - { name: taken, type: local, project-dir: /theirs }
    - { name: empty, type: local, project-dir: "" }
`
  const home = sandbox.site({ '.sitectl/config.yaml': text }, 'home')
  await home.ok('config set-context taken')
  expect(await home.json('config import')).toMatchObject({
    imported: ['shop', 'live'],
    skipped: [{ name: 'taken' }, { name: 'empty' }],
    warnings: [expect.stringContaining('/run/user/7/docker.sock')],
  })
  expect(await home.json('config get-contexts')).toEqual({
    'current-context': 'shop',
    contexts: [
      { name: 'taken', type: 'local', 'project-dir': home.dir },
      {
        name: 'shop',
        type: 'local',
        plugin: 'drupal',
        'project-dir': home.path('shop'),
        'compose-project-name': 'old-shop',
      },
      {
        name: 'live',
        type: 'remote',
        'project-dir': '/srv/shop',
        'ssh-user': 'deploy',
        'ssh-hostname': 'shop.example.com',
        'ssh-port': 2222,
        'env-file': ['.env', 'live.env'],
      },
    ],
  })
  expect(home.read('.sitectl/config.yaml')).toBe(text)
})

test('the checkout is the flag, else the variable, else the one around, else the current context', async ({
  sandbox,
}) => {
  const files = { 'compose.yaml': { services: { app: idle() } } }
  const sites = Object.fromEntries(
    ['flag', 'variable', 'around', 'current'].map((name) => [name, sandbox.site(files, name)]),
  )
  for (const [name, site] of Object.entries(sites)) await site.ok(`config set-context ${name} --default`)
  const chosen = async (folder, args, env) => {
    const { stdout, stderr } = await folder.ok(`${args} config --format json`, { env })
    return [JSON.parse(stdout).name, stderr.startsWith('Using the context')]
  }
  const env = { SITECTL_CONTEXT: 'variable' }
  expect(await chosen(sites.around, 'compose --context flag', env)).toEqual(['flag', true])
  expect(await chosen(sites.around, '--context=around compose', env)).toEqual(['around', false])
  expect(await chosen(sites.around, 'compose', env)).toEqual(['variable', true])
  expect(await chosen(sandbox.site({}, 'around/deep'), 'compose')).toEqual(['around', false])
  expect(await chosen(sandbox.site({}, 'nowhere'), 'compose')).toEqual(['current', true])
  expect(await chosen(sandbox.site({ 'x.yaml': files['compose.yaml'] }, 'own'), 'compose -f x.yaml')).toEqual([
    'own',
    false,
  ])
})

test("a context's name, files and env files reach every command, with the override appended", async ({ sandbox }) => {
  const site = sandbox.site(
    {
      'sitectl.yaml': definition({ docker_compose_up: ['docker compose up -d'] }),
      'stack/base.yaml': { services: { app: idle({ environment: ['A=${A}'] }) } },
      'docker-compose.override.yml': { services: { app: { environment: ['B=override'] } } },
      'site.env': 'A=context\n',
    },
    'odd,path:here',
  )
  await site.ok([
    'config',
    'set-context',
    'shop',
    '-f',
    site.path('stack/base.yaml'),
    '--env-file',
    'site.env',
    '--compose-project-name',
    sandbox.name,
  ])
  const elsewhere = sandbox.site({}, 'elsewhere')
  expect((await elsewhere.json('compose up --context shop')).project).toEqual({ name: sandbox.name, dir: site.dir })
  expect((await site.ok(['compose', 'exec', '-T', 'app', 'sh', '-c', 'echo $A $B'])).stdout).toBe('context override')
  expect((await site.up()).cache).toBe('hit')
  expect((await site.failure('compose clean')).details[0]).toContain('"delete shop"')
})
