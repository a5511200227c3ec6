import { expect } from 'vitest'
import { parse } from 'yaml'
import { test } from '../support/sandbox.js'
import { after, built, dockerfile, idle, script } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const fileSecrets = (...names) => Object.fromEntries(names.map((name) => [name, { file: `secrets/${name}` }]))

test('a project whose model cannot load yet is adopted, and then starts', async ({ sandbox }) => {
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
  expect(todo.map((item) => /Supply ([^:]+)/.exec(item)[1])).toEqual([
    'absent.env',
    ...['tls_key', 'site.crt', 'github_token', 'smtp_password'].map((name) => `secrets/${name}`),
  ])
  expect(site.has('sitectl.yaml')).toBe(false)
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
