// What the image commands do to the override file, judged by real Compose. Nothing here starts a container.
import { chmodSync, lstatSync, symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { inTerminal } from '../support/terminal.js'

const OVERRIDE = 'docker-compose.override.yml'
const DIGEST = `sha256:${'a'.repeat(64)}`
const FILES = {
  'compose.yaml': {
    services: {
      db: { image: `localhost:5000/db:1@${DIGEST}` },
      'api.v2': { build: { context: 'app', args: { NPM_TOKEN: 'hunter2', MODE: 'prod' } } },
      tool: { image: 'tool', profiles: ['tools'] },
      web: { build: 'app' },
    },
  },
  'app/Dockerfile': 'ARG V=8\nARG BASE_IMAGE=php:${V}\nFROM ${BASE_IMAGE}\nARG MODE\n',
}

const servicesOf = async (site) => JSON.parse(await site.compose('--profile * config --format json')).services

test('set, list and clear in a checkout with no override file', async ({ sandbox }) => {
  const site = sandbox.site(FILES)
  await site.git('init -q')
  await site.git('add .')
  const before = site.files()
  const set = await site.ok('image set --tag db=2 --tag tool=1.10 --tag web=9 --build-arg api.v2.NPM_TOKEN=swordfish')
  const { db, tool, web, 'api.v2': api } = await servicesOf(site)
  expect([db.image, tool.image, web.build.args]).toEqual(['localhost:5000/db:2', 'tool:1.10', { BASE_IMAGE: 'php:9' }])
  expect(api.build.args).toEqual({ NPM_TOKEN: 'swordfish', MODE: 'prod' })
  expect(site.mode(OVERRIDE)).toBe(0o600)
  expect((await site.git('ls-files --others --exclude-standard')).stdout).toBe('')
  expect(set.stdout).toContain('Apply it with: sitectl up api.v2 db tool web --build')
  expect(set.stdout).toContain('web BASE_IMAGE: php:8 → php:9')
  expect(set.stderr).toContain('has no "ARG NPM_TOKEN"')

  const list = await site.json('image list')
  expect(list.services.find(({ name }) => name === 'web')).toEqual({
    name: 'web',
    built: true,
    image: { default: `${sandbox.name}-web`, override: null, effective: `${sandbox.name}-web` },
    buildArgs: { BASE_IMAGE: { default: 'php:8', override: 'php:9', effective: 'php:9' } },
  })
  const table = await site.ok('image list')
  expect(table.stdout).toMatch(/^tool +image +tool +tool:1.10 +tool:1.10$/m)

  expect(await site.json('image clear db tool')).toMatchObject({ cleared: ['db', 'tool'], deleted: false })
  const clear = await site.json('image clear')
  expect(clear.deleted).toBe(true)
  expect(site.files()).toEqual(before)
  expect(set.stdout + table.stdout + JSON.stringify([list, clear])).not.toMatch(/hunter2|swordfish/)
  expect((await site.ok('image clear')).stdout).toBe('There is nothing to clear.')
})

test('one bad argument writes nothing', async ({ sandbox }) => {
  const site = sandbox.site(FILES)
  for (const [bad, message] of [
    ['--tag nope=1', 'no service named "nope"'],
    ['--image web=php:9', 'web is built here'],
    ['--build-arg db.A=1', 'db is not built here'],
    ['--image db=other', 'Two arguments give db different values'],
    ['--tag tool=a:b', 'is not a tag'],
  ]) {
    const failure = await site.failure(`image set --tag db=2 ${bad}`)
    expect(failure).toMatchObject({ exitCode: 2, message: expect.stringContaining(message) })
  }
  expect((await site.failure('image clear nope')).code).toBe('ServiceNotFound')
  expect(site.has(OVERRIDE)).toBe(false)
})

test('--tag on a built service takes the base image from the model, then the Dockerfile', async ({ sandbox }) => {
  const services = {
    given: { build: { context: 'app', args: [`BASE_IMAGE=nginx@${DIGEST}`] } },
    inline: { build: { context: '.', dockerfile_inline: 'ARG BASE_IMAGE="node:20"\nFROM $${BASE_IMAGE}\n' } },
    fixed: { build: { context: '.', dockerfile_inline: 'FROM node:20\n' } },
  }
  const site = sandbox.site({ ...FILES, 'compose.yaml': { services } })
  const { changes } = await site.json('image set --tag given=2 --tag inline=22')
  expect(changes.map(({ to }) => to)).toEqual(['nginx:2', 'node:22'])
  expect((await site.failure('image set --tag fixed=22')).code).toBe('ImageUnknown')
})

test('an edit stays in its own service, whichever side of an anchor that is on', async ({ sandbox }) => {
  const original = [
    '\ufeff# mine',
    'services:',
    '  web: &app',
    '    ports: !reset []  # none here',
    '    build: {target: dev, args: [MODE=debug]}',
    '  worker: *app',
    '  db:',
    '    image: &image db:9',
    '  tool: {image: *image}',
    '  api.v2: {build: {args: !reset []}}',
    '  copy: {extends: db}',
  ].join('\r\n')
  const services = { ...FILES['compose.yaml'].services, worker: { build: 'app', ports: ['80'] } }
  const site = sandbox.site({ ...FILES, 'compose.yaml': { services }, 'compose.override.yaml': original })
  const expected = await servicesOf(site)
  for (const [flags, change] of [
    ['--build-arg web.MODE=a', () => Object.assign(expected.web.build.args, { MODE: 'a' })],
    ['--tag worker=9', () => Object.assign(expected.worker.build.args, { BASE_IMAGE: 'php:9' })],
    ['--build-arg api.v2.MODE=b', () => Object.assign(expected['api.v2'].build, { args: { MODE: 'b' } })],
    ['--tag db=10', () => Object.assign(expected.db, { image: 'db:10' })],
  ]) {
    await site.ok(`image set ${flags}`)
    change()
    expect(await servicesOf(site)).toEqual(expected)
  }
  expect((await site.ok('image clear')).stderr).toContain('still holds values written by hand')
  expect(site.read('compose.override.yaml')).toBe(original)
  expect(site.has(OVERRIDE)).toBe(false)
  expect((await site.failure('image clear worker')).message).toContain('through an anchor')
})

test.for([
  ['COMPOSE_FILE, set in the env file, leaves out', { '.env': 'COMPOSE_FILE=compose.yaml' }],
  [
    'last.yaml is loaded after',
    {
      '.env': `COMPOSE_FILE=compose.yaml:${OVERRIDE}:last.yaml`,
      [OVERRIDE]: '# mine',
      'last.yaml': { services: { db: { image: 'db:3' } } },
    },
  ],
  [`${OVERRIDE}:3: `, { [OVERRIDE]: 'services:\n  db:\n\timage: a\n' }],
])('the file is left as it was, and the cause named: %s', async ([cause, files], { sandbox }) => {
  const site = sandbox.site({ ...FILES, ...files })
  const read = () => site.has(OVERRIDE) && site.read(OVERRIDE)
  const before = read()
  expect((await site.failure('image set --tag db=2')).message).toContain(cause)
  expect(read()).toBe(before)
})

test('clear removes keys written by hand, but not the image of a service that the file adds', async ({ sandbox }) => {
  const added = '  mail:\n    image: mailpit\n'
  const site = sandbox.site({ ...FILES, [OVERRIDE]: `services:\n  db:\n    image: db:9\n${added}` })
  expect((await site.json('image clear')).cleared).toEqual(['db'])
  expect(site.read(OVERRIDE)).toBe(`services:\n${added}`)
})

test('clear mends a project that an override for a removed service breaks', async ({ sandbox }) => {
  const site = sandbox.site(FILES)
  await site.ok('image set --tag web=9')
  site.write({ 'compose.yaml': { services: { db: { image: 'db', depends_on: ['gone'] } } } })
  expect((await site.failure('image set --tag db=2')).code).toBe('ComposeInvalid')
  expect((await site.json('image clear')).deleted).toBe(true)
})

test('list names the values that a change of branch has made stale', async ({ sandbox }) => {
  const site = sandbox.site({
    ...FILES,
    [OVERRIDE]: 'services: {mail: {extends: {file: compose.yaml, service: web}}}\n',
  })
  await site.ok('image set --tag db=2 --tag tool=2 --tag web=9 --tag mail=9')
  site.write({ 'compose.yaml': { services: { db: { image: 'db' }, web: { build: 'app' } } } })
  expect((await site.json('image list')).stale).toEqual([{ service: 'tool' }])
  site.write({ 'compose.yaml': { services: { db: { image: 'db' }, web: { image: 'web' } } } })
  expect((await site.ok('image list')).stderr).toContain('sitectl image clear tool web mail')
  site.write({ 'sitectl.yaml': { create_definitions: [{ name: 'default' }] } })
  expect((await site.failure('up')).advice).toContain('Remove the override: sitectl image clear tool')
  await site.ok('image clear tool web mail')
  expect((await site.compose('config --images')).split('\n').sort()).toEqual(['localhost:5000/db:2', 'web', 'web'])
})

test('an emptied file stays where deleting it would change which files load', async ({ sandbox }) => {
  const text = 'services: {db: {image: a}}'
  const shadowing = sandbox.site({ ...FILES, 'compose.override.yml': text, [OVERRIDE]: text }, 'shadowing')
  await shadowing.ok('image clear')
  expect([shadowing.read('compose.override.yml'), shadowing.read(OVERRIDE)]).toEqual(['', text])

  const listed = sandbox.site({ ...FILES, '.env': `COMPOSE_FILE=compose.yaml:${OVERRIDE}`, [OVERRIDE]: text })
  await listed.ok('image clear')
  expect((await servicesOf(listed)).db.image).toContain('db:1')
})

test('a symlink and the mode of its target are kept', async ({ sandbox }) => {
  const site = sandbox.site({ ...FILES, 'local/mine.yml': 'services: {tool: {image: a}}' })
  chmodSync(site.path('local/mine.yml'), 0o660)
  symlinkSync('local/mine.yml', site.path(OVERRIDE))
  for (const [command, text] of [
    ['set --tag db=2', /db:2/],
    ['clear', /^services: {tool: {image: a}}$/],
    ['clear', /^$/],
  ]) {
    await site.ok(`image ${command}`)
    expect(site.read('local/mine.yml')).toMatch(text)
    expect([lstatSync(site.path(OVERRIDE)).isSymbolicLink(), site.mode(OVERRIDE)]).toEqual([true, 0o660])
  }
  site.remove('local/mine.yml')
  expect((await site.failure('image set --tag db=2')).message).toContain('is a symlink')
})

test("a file that git tracks takes a confirmation, and clear leaves the team's values", async ({ sandbox }) => {
  const ours = 'services:\n  tool:\n    image: ours\n'
  const site = sandbox.site({ ...FILES, [OVERRIDE]: ours })
  await site.git('init -q')
  await site.git('add .')
  expect((await site.failure('image set --tag db=2', { input: 'y\n' })).code).toBe('ConfirmationRequired')
  for (const [answer, exitCode] of [
    ['n', 1],
    ['y', 0],
  ]) {
    expect(site.read(OVERRIDE)).toBe(ours)
    const terminal = inTerminal(site, 'image set --tag db=2')
    await terminal.see('Git tracks')
    terminal.type(`${answer}\r`)
    expect(await terminal.exitCode()).toBe(exitCode)
  }
  expect((await site.failure('image clear')).code).toBe('ConfirmationRequired')
  await site.ok('image clear --yes')
  expect(site.read(OVERRIDE)).toBe(ours)
})

test('before .env exists, --tag works unless a variable names the image', async ({ sandbox }) => {
  const services = { db: { image: 'db:${TAG:?}', env_file: '.env' }, app: { image: '${REGISTRY:?}/app:1' } }
  const site = sandbox.site({ 'compose.yaml': { services } })
  expect((await site.json('image set --tag db=2')).changes).toEqual([
    { service: 'db', from: 'db:${TAG:?}', to: 'db:2' },
  ])
  expect((await site.failure('image set --tag app=2')).code).toBe('ImageUnknown')
  expect((await site.json('image list')).interpolated).toBe(false)
  expect((await site.json('image clear')).deleted).toBe(true)
})

test('an interrupt before the edit is checked puts the file back', async ({ sandbox }) => {
  const site = sandbox.site({
    ...FILES,
    [OVERRIDE]: '# mine',
    'bin/docker': `#!/bin/sh\ngrep -q db:2 ${OVERRIDE} && kill -INT $PPID && exec sleep 30\nPATH=\${PATH#*:} exec docker "$@"`,
  })
  const env = { PATH: `${site.path('bin')}:${process.env.PATH}` }
  expect((await site.failure('image set --tag db=2', { env })).exitCode).toBe(130)
  expect(site.read(OVERRIDE)).toBe('# mine')
})

test('commands that run at once lose no value', async ({ sandbox }) => {
  const site = sandbox.site(FILES)
  await Promise.all(['A', 'B', 'C'].map((arg) => site.ok(`image set --build-arg web.${arg}=1`)))
  expect((await servicesOf(site)).web.build.args).toEqual({ A: '1', B: '1', C: '1' })
})

test("a context's own file list gets the override, and a remote context is refused", async ({ sandbox }) => {
  const site = sandbox.site({ 'stack/site.yaml': { services: { db: { image: 'db:1' } } } })
  const contexts = [
    { name: 'here', type: 'local', 'project-dir': site.dir, 'compose-file': ['stack/site.yaml'] },
    { name: 'far', type: 'remote', 'project-dir': '/srv/site', 'ssh-hostname': 'site.invalid' },
  ]
  sandbox.site({ 'config.json': JSON.stringify({ version: 1, contexts }) }, 'config')
  await site.ok('image set --tag db=2 --context here', { cwd: sandbox.root })
  expect((await site.ok('compose config --images')).stdout).toBe('db:2')
  expect((await site.json('image clear')).deleted).toBe(true)
  for (const command of ['set --tag db=2', 'clear', 'list']) {
    expect((await site.failure(`image ${command} --context far`)).code).toBe('RemoteContext')
  }
})
