import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, SECRET } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const COMPOSE = { 'compose.yaml': databaseSite()['compose.yaml'] }

async function withPlugin(sandbox, definitions) {
  const common = { template: './template', init_artifacts: [SECRET] }
  const plugin = sandbox.site(
    {
      'plugin.yaml': { name: 'shop', create_definitions: definitions.map((each) => ({ ...common, ...each })) },
      'template/compose.yaml': COMPOSE['compose.yaml'],
      [`template/${SECRET.path}`]: "the author's",
    },
    'plugin',
  )
  await plugin.ok('plugins link')
  return { home: sandbox.site({}, 'home'), site: sandbox.site({}, `home/${sandbox.name}`) }
}

test('--setup-only stops after init, and the first up does the rest', async ({ sandbox }) => {
  const { site } = await withPlugin(sandbox, [{ name: 'small' }, { name: 'large' }])
  expect(
    (await site.json('create shop/large --path . --setup-only --default-context')).steps.map(({ kind }) => kind),
  ).toEqual(['init'])
  expect(site.files()).toEqual(['.gitignore', 'compose.yaml', 'secrets', SECRET.path, 'sitectl.lock', 'sitectl.yaml'])
  expect(site.read('sitectl.yaml')).toBe('plugin: shop\ndefinition: large\n')
  expect(site.read('.gitignore')).toContain(`/${SECRET.path}\n/docker-compose.override.yml\n`)
  expect(await site.json('config get-contexts')).toMatchObject({
    'current-context': sandbox.name,
    contexts: [{ plugin: 'shop', 'project-dir': site.dir }],
  })
  expect(await sandbox.list('container')).toEqual([])

  const secret = site.read(SECRET.path)
  expect(secret).toMatch(/^\w{32,}$/)
  await site.up()
  expect(await site.exec('db', 'cat /run/secrets/password')).toBe(secret)
})

test('a failure can be resumed, and a finished site or any other full folder is refused', async ({ sandbox }) => {
  const { home, site } = await withPlugin(sandbox, [{ name: 'default', docker_compose_init: ['test -e mended'] }])
  const create = `create shop --path ${sandbox.name}`
  expect((await home.failure(create)).advice.at(-1)).toContain('To resume:')
  site.write({ mended: '', 'compose.yaml': `# edited\n${site.read('compose.yaml')}` })
  await home.ok(create)
  expect(site.read('compose.yaml')).toMatch(/^# edited/)
  expect((await home.failure(create)).code).toBe('FolderNotEmpty')

  const full = sandbox.site({ '.hidden': 'mine' }, 'home/full')
  expect((await home.failure('create shop --path full')).code).toBe('FolderNotEmpty')
  expect(full.files()).toEqual(['.hidden'])
  expect((await home.failure(`create shop --path other/${sandbox.name}`)).code).toBe('ContextExists')
  expect(home.has('other')).toBe(false)
})

test("a repository is cloned, from the definition's branch or the one given", async ({ sandbox }) => {
  const repo = sandbox.site({ ...COMPOSE, branch: 'stable' }, 'repo')
  for (const args of ['init -q -b stable', 'add .', 'commit -qm one', 'checkout -qb next']) await repo.git(args)
  repo.write({ branch: 'next' })
  await repo.git('commit -qam two')
  const { home } = await withPlugin(sandbox, [
    { name: 'local' },
    { name: 'git', template: undefined, docker_compose_repo: repo.dir, docker_compose_branch: 'stable' },
  ])

  expect((await home.failure('create shop/git --path a --template-branch absent')).code).toBe('CloneFailed')
  expect(home.has('a')).toBe(false)
  await home.ok('create shop/git --path a --setup-only')
  await home.ok('create shop --path b --setup-only --template-repo ../repo --template-branch next')
  expect([home.read('a/branch'), home.read('b/branch')]).toEqual(['stable', 'next'])
  expect((await sandbox.site({}, 'home/a').git('status --porcelain')).stdout).toBe(
    '?? .gitignore\n?? sitectl.lock\n?? sitectl.yaml',
  )
  const cloned = sandbox.site({}, 'home/b')
  expect((await cloned.git('remote')).stdout).toBe('')
  repo.write({ branch: 'later' })
  await repo.git('commit -qam three')
  expect((await cloned.json('upgrade --yes')).files).toEqual([{ path: 'branch', action: 'update' }])
})

test('a terminal is asked for what was not given', async ({ sandbox }) => {
  const { home, site } = await withPlugin(sandbox, [
    { name: 'small' },
    { name: 'large', options: [{ key: 'TITLE', description: 'Its name' }, { key: 'API_TOKEN' }] },
  ])
  expect(await home.failure('create shop')).toMatchObject({ exitCode: 2, message: '--path is missing.' })

  const terminal = inTerminal(home, 'create --setup-only')
  for (const [question, keys] of [
    ['Which kind of site?', '\r'],
    ['Which definition?', '\x1b[B\r'],
    ['Which folder', `${sandbox.name}\r`],
    ['Its name (TITLE)', 'Docs\r'],
    ['API_TOKEN', 'hunter2\r'],
  ]) {
    await terminal.see(question)
    terminal.type(keys)
  }
  expect(await terminal.exitCode()).toBe(0)
  expect(site.read('.env')).toBe('TITLE=Docs\nAPI_TOKEN=hunter2\n')
  expect(terminal.screen()).not.toContain('hunter2')
  expect(site.read('sitectl.yaml')).toBe('plugin: shop\ndefinition: large\n')
})

test('options reach the service as typed, beside generated keys and an image override', async ({ sandbox }) => {
  const { home, site } = await withPlugin(sandbox, [
    {
      name: 'default',
      options: [{ key: 'TITLE' }, { key: 'PAGES', default: 10 }],
      init_artifacts: [{ path: '.env', copy_from: '.env.example', generate: ['APP_KEY'] }],
      docker_compose_init: ['test -e mended'],
    },
  ])
  const web = idle({ image: 'busybox:absent', environment: ['TITLE=${TITLE:?}', 'PAGES', 'APP_KEY=${APP_KEY:?}'] })
  sandbox.site(
    { 'compose.yaml': { services: { web } }, '.env.example': '# ours\nTITLE=\nAPP_KEY=changeme\n' },
    'plugin/template',
  )
  const create = ['create', 'shop', '--path', sandbox.name]
  expect(await home.failure(create)).toMatchObject({ exitCode: 2, message: 'TITLE needs a value.' })
  expect((await home.failure([...create, '--set', 'TITEL=x'])).advice).toContain('Did you mean TITLE?')
  expect(site.files()).toEqual([])

  const title = `Ann's "café" $HOME #1 a=b \\`
  create.push('--set', `TITLE=${title}`, '--tag', 'web=latest')
  expect((await home.failure(create)).advice.at(-1)).toContain('To resume:')
  expect(site.read('.env')).toMatch(/^# ours\n.*PAGES=10\n/s)
  site.write({ mended: '', '.env': site.read('.env').replace('PAGES=10', 'PAGES=20') })
  await home.ok(create)
  const [shown, pages, key] = (await site.exec('web', 'printf "%s\\n" "$TITLE" $PAGES $APP_KEY')).split('\n')
  expect([shown, pages, site.mode('.env')]).toEqual([title, '20', 0o600])
  expect(key).toMatch(/^[0-9a-f]{32,}$/)
})
