import { expect } from 'vitest'
import { parse } from 'yaml'
import { test } from '../support/sandbox.js'
import { after, built, dockerfile, idle, script } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const fileSecrets = (...names) => Object.fromEntries(names.map((name) => [name, { file: `secrets/${name}` }]))

test('a service that mounts its sources is rebuilt for its dependencies, and not for its code', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { app: built({ volumes: ['./app:/app'] }) } },
    'app/Dockerfile': 'FROM busybox\nWORKDIR /app\nCOPY . .\n',
    'app/package.json': '{}',
    'app/main.js': 'one',
  })
  await site.ok('init --yes')
  await site.up()
  site.write({ 'app/main.js': 'two' })
  expect((await site.up()).cache).toBe('hit')
  site.write({ 'app/package.json': '{ }' })
  expect((await site.reconcile('--dry-run')).causes).toContain('app: app/package.json changed')
})

test('a project whose model cannot load yet is adopted, and then starts', { tags: 'versions' }, async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': {
      services: {
        db: idle({ volumes: ['data:/data'], secrets: ['db_password'], environment: ['NAME=${NAME:?}'] }),
        migrate: script('true'),
        seed: script('true'),
        app: built({ env_file: ['conf/app.env', 'own.env'], ...after('migrate', 'service_completed_successfully') }),
      },
      volumes: { data: {} },
      secrets: fileSecrets('db_password'),
    },
    'app/Dockerfile': dockerfile(),
    '.env.example': 'NAME=shop\n',
    'conf/app.env.example': 'A=1\n',
    'own.env': 'B=1\n',
    '.gitignore': 'own.env\r\n.env',
  })
  for (const args of ['init -q', 'add .', 'commit -qm first']) await site.git(args)

  await site.ok('init --yes')
  expect(parse(site.read('sitectl.yaml')).create_definitions).toEqual([
    {
      name: 'default',
      init_artifacts: [
        { path: '.env', copy_from: '.env.example' },
        { path: 'conf/app.env', copy_from: 'conf/app.env.example' },
        { path: 'secrets/db_password', value_from: 'RandomSecret' },
      ],
      init_volumes: [{ name: 'data' }],
      images: [{ service: 'app', build_policy: 'OnChange' }],
      one_shots: ['seed'],
    },
  ])
  expect((await site.up()).kinds).toEqual(['init', 'build', 'up'])
  expect((await site.git('status --porcelain')).stdout).toBe(' M .gitignore\n?? sitectl.yaml')
  expect(site.read('.gitignore')).not.toMatch(/[^\r]\n/)

  await site.ok('compose clean --yes')
  expect(['.env', 'conf/app.env', 'secrets/db_password', 'own.env'].map((name) => site.has(name))).toEqual([
    false,
    false,
    false,
    true,
  ])
  expect((await site.failure('init --yes')).code).toBe('AlreadyManaged')
})

test('what cannot be made again is never declared, and what is missing of it is listed', async ({ sandbox }) => {
  const secrets = fileSecrets('root_password', 'old_password', 'tls_key', 'site.crt', 'github_token', 'smtp_password')
  const site = sandbox.site({
    'compose.yaml': {
      services: { app: idle({ secrets: Object.keys(secrets), env_file: ['absent.env', 'tracked.env'] }) },
      secrets,
    },
    'secrets/old_password': 'mine',
    'tracked.env': 'A=1\n',
    'tracked.env.example': 'A=1\n',
  })
  for (const args of ['init -q', 'add tracked.env']) await site.git(args)
  const { definition, todo } = await site.json('init --dry-run')
  expect(definition).toEqual({
    name: 'default',
    init_artifacts: [{ path: 'secrets/root_password', value_from: 'RandomSecret' }],
  })
  expect(todo.map((item) => /(?:Supply|will lack) (\S+)[:.] /.exec(item)[1])).toEqual([
    'absent.env',
    ...['tls_key', 'site.crt', 'github_token', 'smtp_password', 'old_password'].map((name) => `secrets/${name}`),
  ])
  expect(site.has('sitectl.yaml')).toBe(false)

  await site.ok('init --yes')
  site.write({ 'absent.env': '', 'secrets/tls_key': 'mine' })
  const { findings } = await site.json('validate')
  expect(findings.filter(({ rule }) => rule === 'missing-file').map(({ path }) => path)).toEqual(
    ['site.crt', 'github_token', 'smtp_password'].map((name) => `secrets.${name}.file`),
  )
})

test('init shows its proposal and asks', async ({ sandbox }) => {
  const site = sandbox.site({ 'stack.yml': { services: { app: built() } }, '.env.example': 'COMPOSE_FILE=stack.yml\n' })
  expect((await site.failure('init')).code).toBe('ConfirmationRequired')
  for (const [keys, exitCode] of [
    ['n\r', 1],
    ['y\r', 0],
  ]) {
    const terminal = inTerminal(site, 'init')
    await terminal.see('Write this?')
    expect(terminal.screen()).toContain('{ service: app, build_policy: OnChange }')
    terminal.type(keys)
    expect([await terminal.exitCode(), site.has('sitectl.yaml')]).toEqual([exitCode, exitCode === 0])
  }
})

test("a project's own init service is pointed out, and what it may make is not declared", async ({ sandbox }) => {
  const secrets = { ...fileSecrets('db_password', 'site.pem', 'UID'), other_password: { file: 'other/password' } }
  const site = sandbox.site({
    'compose.yaml': {
      services: {
        init: script('cd /out; echo ours | tee db_password site.pem', {
          profiles: ['none'],
          volumes: ['./secrets:/out', './other:/other:ro', '.:/all'],
        }),
        app: idle({ secrets: Object.keys(secrets) }),
      },
      secrets,
    },
  })
  const { definition, todo } = await site.json('init --yes')
  expect(definition).toEqual({
    name: 'default',
    init_artifacts: [
      { path: 'secrets/db_password', value_from: 'RandomSecret' },
      { path: 'secrets/UID', value_from: 'HostUID' },
      { path: 'other/password', value_from: 'RandomSecret' },
    ],
  })
  expect(todo.at(-1)).toMatch(/^If the service init makes secrets\/site.pem, .*docker compose run --rm init/)
})

test('a project that Compose can read neither raw nor without .env is adopted, and starts', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { include: ['app.yml'] },
    'app.yml': {
      services: { db: idle(), app: idle({ env_file: '.env', depends_on: ['${DB}'], volumes: ['${DATA}:/data'] }) },
    },
    '.env.example': 'DB=db\nDATA=./data\nDB_PASSWORD=hunter2\n',
  })
  const { definition, text } = await site.json('init --yes')
  expect(text).toContain(".env gets the example's DB_PASSWORD.")
  expect(text).not.toContain('hunter2')
  expect(definition.init_artifacts).toEqual([{ path: '.env', copy_from: '.env.example' }])
  expect((await site.up()).kinds).toContain('up')
})

test.for([
  [['site.env'], [{ path: 'site.env', copy_from: 'example.env' }]],
  [['db.env', 'web.env'], undefined],
  [['${STAGE:-dev}.env', '${UNSET}/own.env'], [{ path: 'dev.env', copy_from: 'example.env' }]],
])('one example.env is not copied twice for %j', async ([env_file, expected], { sandbox }) => {
  const files = { 'compose.yaml': { services: { app: idle({ env_file }) } }, 'example.env': 'A=1\n' }
  const site = sandbox.site(files, `Mes sités, $HOME/${sandbox.name}`)
  expect((await site.json('init --dry-run')).definition.init_artifacts).toEqual(expected)
})

test('a Compose file of another name is suggested, and a setting of the shell is not relied on', async ({
  sandbox,
}) => {
  const site = sandbox.site({ 'docker-compose.small.yml': { services: { app: idle() } } })
  expect((await site.failure('init --yes')).advice.join()).toContain('COMPOSE_FILE=docker-compose.small.yml')
  const { todo } = await site.json('init --dry-run', { env: { COMPOSE_FILE: 'docker-compose.small.yml' } })
  expect(todo).toEqual([expect.stringContaining('Put COMPOSE_FILE into .env')])
})
