import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { readModel } from '../../src/compose/load.js'
import { openProject } from '../../src/compose/project.js'
import { dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { spyOnDocker } from '../support/spy.js'
import { definition, idle } from '../support/stacks.js'

const SEED = Number(process.env.SEED ?? 1)

/** Each "@" becomes a digit, so a change keeps the size of its file. */
const FILES = {
  'compose.yaml': `
include:
  - parts/one.yaml
  - { path: [two/a.yaml, two/b.yaml], project_directory: two/home, env_file: two/vars.env }
x-shared: &shared
  env_file: [merged.env]
services:
  merged: { <<: *shared, image: busybox }
  extra: { image: busybox, profiles: [p1] }
  app:
    image: busybox:v@
    extends: { file: base/base.yaml, service: base }
    command: echo \${FROM_DOT_ENV} \${IN_COMMAND:-none}
    volumes: ['~/data:/data']
    build: { context: ., args: [BARE_ARG] }
    environment: [BARE_NAME, dotted.name]
    configs: [inline]
    env_file:
      - app.env
      - linked.env
      - { path: optional.env, required: false }
      - stage\${STAGE:-0}.env
configs:
  inline: { environment: IN_CONFIG }
`,
  '.env': 'FROM_DOT_ENV=@${IN_DOT_ENV:-}\nSTAGE=0\n',
  'other.env': 'FROM_DOT_ENV=other@\n',
  'app.env': 'APP=@\nBARE_IN_FILE\nBUILT=${IN_ENV_FILE:-}\n',
  'merged.env': 'MERGED=@\n',
  'stage0.env': 'STAGE_ZERO=@\n',
  'stage1.env': 'STAGE_ONE=@\n',
  'target0.env': 'TARGET_ZERO=@\n',
  'target1.env': 'TARGET_ONE=@\n',
  'base/base.yaml':
    'services: { base: { user: u@, env_file: base.env, extends: { file: deep/root.yaml, service: root } } }',
  'base/base.env': 'BASE=@\n',
  'base/deep/root.yaml': 'services: { root: { hostname: h@, env_file: root.env } }',
  'base/deep/root.env': 'ROOT=@\n',
  'parts/one.yaml': 'include: [more/three.yaml]\nservices: { one: { image: "one:@${PART:-}", env_file: one.env } }',
  'parts/one.env': 'ONE=@\n',
  'parts/more/three.yaml': 'services: { three: { image: "three:@${IN_INCLUDED:-}", env_file: three.env } }',
  'parts/more/three.env': 'THREE=@\n',
  'two/a.yaml': 'services: { two: { image: "two:@${TWO}", env_file: two.env } }',
  'two/b.yaml': 'services: { two: { user: u@ } }',
  'two/vars.env': 'TWO=@\n',
  'two/home/two.env': 'HOME_OF_TWO=@\n',
}
const OPTIONAL_FILES = {
  'optional.env': 'OPTIONAL=@\n',
  'parts/.env': 'PART=@\n',
  'compose.override.yml': 'services: { app: { working_dir: /first@ } }',
  'docker-compose.override.yml': 'services: {}\n---\nservices: { app: { domainname: d@, env_file: other.env } }',
}
const VARIABLES = {
  ...Object.fromEntries(
    'IN_COMMAND BARE_ARG BARE_NAME dotted.name IN_CONFIG IN_DOT_ENV BARE_IN_FILE IN_ENV_FILE IN_INCLUDED'
      .split(' ')
      .map((name) => [name, 'v@']),
  ),
  STAGE: '1',
  HOME: '/home/u@',
  COMPOSE_PROJECT_NAME: 'name@',
  COMPOSE_PROFILES: 'p1',
  COMPOSE_ENV_FILES: '.env,other.env',
  COMPOSE_FILE: 'compose.yaml',
}

/** A project that is loaded in this process, and a count of the calls that reach Compose. */
function loader(sandbox, files) {
  const site = sandbox.site(files)
  const spy = spyOnDocker(sandbox)
  const env = { ...sandbox.env, ...spy.env, PWD: site.dir }
  const load = async (more = {}, standIn = undefined) => {
    const before = spy.calls().length
    const { json } = await readModel({ ...openProject({ dir: site.dir, env: { ...env, ...more } }), standIn })
    return { json: json?.trim(), asked: spy.calls().length > before }
  }
  return { site, env, load }
}

test('after any change of an input, the model is what Compose would print', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const { site, env, load } = loader(sandbox, {})
  const digits = new Map()
  const next = (name, text) => text.replaceAll('@', digits.set(name, ((digits.get(name) ?? 0) + 1) % 10).get(name))
  const write = (name, text) => {
    site.write({ [name]: text })
    // Every version of a file has the same time.
    utimesSync(site.path(name), 1e9, 1e9)
  }
  const link = (target) => {
    rmSync(site.path('linked.env'), { force: true })
    symlinkSync(target, site.path('linked.env'))
  }
  for (const [name, text] of Object.entries(FILES)) write(name, next(name, text))
  link('target0.env')

  const shell = {}
  const each = (things, verb, change) =>
    Object.entries(things).map(([name, text]) => [`${verb} ${name}`, () => change(name, next(name, text))])
  const changes = [
    ...each({ ...FILES, ...OPTIONAL_FILES }, 'write', write),
    ...each(OPTIONAL_FILES, 'add or remove', (name, text) => (site.has(name) ? site.remove(name) : write(name, text))),
    ...each(VARIABLES, 'set', (name, value) => Object.assign(shell, { [name]: value })),
    ['point the link elsewhere', () => link('target1.env')],
    ['choose another env file', () => write('.env', site.read('.env').replace('STAGE=0', 'STAGE=1'))],
  ]
  const [order] = fc.sample(fc.shuffledSubarray(changes, { minLength: changes.length }), { seed: SEED, numRuns: 1 })
  await load()
  for (const [label, change] of order) {
    change()
    const loaded = await load(shell)
    const fresh = await site.compose('config --format json', { env: { ...env, ...shell } })
    expect(loaded.json, label).toContain('"services"')
    expect(loaded.json, label).toBe(fresh)
    expect(await load({ ...shell, UNRELATED: label }), label).toEqual({ json: fresh, asked: false })
    // A setting that stayed would hide the files that it turns off.
    const hiding = ['COMPOSE_FILE', 'COMPOSE_ENV_FILES', 'STAGE'].filter((name) => name in shell)
    for (const name of hiding) delete shell[name]
    if (hiding.length > 0) await load(shell)
  }
})

test('label files and watched links count too, and a stand-in has an answer of its own', async ({ sandbox }) => {
  const app = idle({ label_file: 'labels', develop: { watch: [{ path: 'link', action: 'sync', target: '/to' }] } })
  const { site, load } = loader(sandbox, {
    'compose.yaml': { services: { app } },
    labels: 'a=one',
    'x/a': '',
    'y/a': '',
  })
  symlinkSync(site.path('x'), site.path('link'))
  await load()
  expect((await load()).asked).toBe(false)
  site.write({ labels: 'a=two' })
  expect((await load()).json).toContain('"a": "two"')
  rmSync(site.path('link'))
  symlinkSync(site.path('y'), site.path('link'))
  expect((await load()).json).toContain(site.path('y'))

  const standIn = {
    file: site.path('compose.override.yml'),
    text: 'services: { app: { env_file: a.env, user: $WHO } }',
  }
  site.write({ 'a.env': 'A=one' })
  await load({ WHO: 'me' }, standIn)
  expect([(await load({ WHO: 'me' }, standIn)).asked, (await load()).asked]).toEqual([false, false])
  expect((await load({ WHO: 'you' }, standIn)).json).toContain('"user": "you"')
  site.write({ 'a.env': 'A=two' })
  expect((await load({ WHO: 'you' }, standIn)).json).toContain('"A": "two"')
})

test('in case of doubt, Compose is asked every time', async ({ sandbox }) => {
  const { site, load } = loader(sandbox, { 'a.env': 'A=1\n' })
  const doubtful = {
    'a name made from a variable': [{ environment: ['${PREFIX}_KEY'] }, 'PREFIX=A'],
    'a path from a value that is not plain': [{ env_file: '${FILE}' }, 'NAME=a\nFILE=${NAME}.env'],
    'a device for an env file': [{ env_file: '/dev/null' }, ''],
    'a list of files that is not plain': [{}, 'NAME=compose\nCOMPOSE_FILE=${NAME}.yaml'],
  }
  for (const [label, [service, dotEnv]] of Object.entries(doubtful)) {
    site.write({ 'compose.yaml': { services: { app: idle(service) } }, '.env': dotEnv })
    await load()
    expect(await load(), label).toEqual({ json: expect.stringContaining('busybox'), asked: true })
  }
  site.write({ 'compose.yaml': 'services: { app: { image: "busybox:${T\\x41G}" } }', '.env': '' })
  await load({ TAG: 'one' })
  expect((await load({ TAG: 'two' })).json).toContain('busybox:two')
})

test('another Compose is asked anew, and a file that changes while it runs is not trusted', async ({ sandbox }) => {
  const { site, load } = loader(sandbox, { 'compose.yaml': { services: { app: idle({ user: '${WHO}' }) } } })
  const plugin = (user) => `#!/bin/sh
[ "$1" != docker-cli-plugin-metadata ] || exec echo '{"SchemaVersion":"0.1.0","Vendor":"test"}'
echo '{"services":{"app":{"user":"${user}"}}}'`
  const config = sandbox.site({}, 'config-of-docker')
  for (const user of ['one', 'two']) {
    config.write({ 'cli-plugins/docker-compose': plugin(user) })
    expect((await load({ DOCKER_CONFIG: config.dir })).json).toContain(user)
    expect((await load({ DOCKER_CONFIG: config.dir })).asked).toBe(false)
  }

  site.write({ '.env': 'WHO=before\n', once: '' })
  const real = `PATH='${process.env.PATH}' docker "$@"`
  dockerShim(sandbox, `if [ -e once ]; then rm once; echo WHO=during >.env; ${real}; echo WHO=before >.env; exit; fi`)
  expect((await load()).json).toContain('during')
  expect((await load()).json).toContain('before')
})

test('the daily commands share one answer, which reveals no secret', async ({ sandbox }) => {
  const secrets = ['in-dot-env', 'in-the-shell', 'in-the-file']
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { app: idle({ environment: ['A=${DOT}', 'SHELL_PASSWORD', 'C=in-the-file'] }) } },
    '.env': 'DOT=in-dot-env\n',
  })
  const spy = spyOnDocker(sandbox)
  const env = { ...spy.env, SHELL_PASSWORD: 'in-the-shell', NODE_COMPILE_CACHE: undefined }
  const modelLoads = async (command) => {
    const before = spy.calls().length
    await site.ok(command, { env })
    return spy
      .calls()
      .slice(before)
      .filter((call) => / (config|version) /.test(call))
  }
  expect(await modelLoads('up')).not.toEqual([])
  for (const command of ['up', 'status', 'compose reconcile --dry-run', 'exec -T app true']) {
    expect(await modelLoads(command), command).toEqual([])
  }

  const folder = join(sandbox.state.cache, 'compose')
  const saved = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))
  const readable = saved.map((text) => text + Buffer.from(JSON.parse(text).sealed, 'base64')).join()
  for (const secret of secrets) {
    expect(readable).not.toContain(secret)
    expect(readable).not.toContain(createHash('sha256').update(secret).digest('hex').slice(0, 16))
  }
  // The right inputs alone do not open it.
  const key = join(sandbox.state.data, 'cache-key')
  expect(statSync(key).mode & 0o777).toBe(0o600)
  writeFileSync(key, 'damaged')
  expect(await modelLoads('up')).toHaveLength(1)

  // Damaged bytecode is replaced, never run.
  const code = readdirSync(join(sandbox.state.cache, 'code')).map((name) => join(sandbox.state.cache, 'code', name))
  for (const file of code) writeFileSync(file, readFileSync(file).fill(0xff, 200))
  expect(await modelLoads('up')).toEqual([])
  expect(code.some((file) => readFileSync(file).includes(0, 200))).toBe(true)
})
