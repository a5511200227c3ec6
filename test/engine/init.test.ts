import { createHmac } from 'node:crypto'
import { chmodSync, mkdirSync } from 'node:fs'
import { expect } from 'vitest'
import { parse } from 'yaml'
import { test } from '../support/sandbox.js'
import { after, built, dockerfile, idle, PGDATA, probe, script } from '../support/stacks.js'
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
      may_exit: ['app', 'seed'],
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
  const { definition, todo, notes } = await site.json('init --dry-run')
  expect(definition.init_artifacts).toEqual([{ path: 'secrets/root_password', value_from: 'RandomSecret' }])
  expect(todo.map((item) => /^(\S+) is missing/.exec(item)[1])).toEqual([
    'absent.env',
    ...['tls_key', 'site.crt', 'github_token', 'smtp_password'].map((name) => `secrets/${name}`),
  ])
  expect(notes).toEqual([expect.stringContaining('will lack secrets/old_password')])
  expect(site.has('sitectl.yaml')).toBe(false)

  await site.ok('init --yes')
  site.write({ 'absent.env': '', 'secrets/tls_key': 'mine' })
  const { findings } = JSON.parse((await site.run('validate --json')).stdout)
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

test("a project's own init service is run, and what it may make is not declared", async ({ sandbox }) => {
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
  expect(definition.init_artifacts).toEqual([
    { path: 'secrets/db_password', value_from: 'RandomSecret' },
    { path: 'secrets/UID', value_from: 'HostUID' },
    { path: 'other/password', value_from: 'RandomSecret' },
  ])
  expect(todo).toEqual([])
  expect(site.read('.gitignore')).toContain('/secrets/site.pem')
  await site.up()
  expect(await site.exec('app', 'cat /run/secrets/site.pem')).toBe('ours')
  await site.ok('compose clean --yes')
  expect(site.has('secrets/site.pem')).toBe(true)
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
  const result = await site.json('init --yes')
  expect(result.notes.join()).toContain(".env gets the example's DB_PASSWORD.")
  expect(JSON.stringify(result)).not.toContain('hunter2')
  expect(result.definition.init_artifacts).toEqual([{ path: '.env', copy_from: '.env.example' }])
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

test('a setting of the shell is not relied on', async ({ sandbox }) => {
  const site = sandbox.site({ 'a.yml': { services: { app: idle() } }, 'b.yml': { services: { app: idle() } } })
  const env = { COMPOSE_FILE: 'b.yml', COMPOSE_PROFILES: 'x' }
  const { composeFiles, todo } = await site.json('init --dry-run', { env })
  expect(composeFiles).toEqual(['b.yml'])
  expect(todo).toEqual([expect.stringContaining('Put COMPOSE_PROFILES into .env')])
})

test('a project in a subfolder, with blank passwords, jobs, externals and a README, needs only init and up', {
  tags: 'versions',
}, async ({ sandbox }) => {
  const [cache, edge] = [`${sandbox.name}-cache`, `${sandbox.name}-edge`]
  const site = sandbox.site({
    'docker/docker-compose.yml': {
      services: {
        db: idle({
          environment: ['POSTGRES_PASSWORD=${POSTGRES_PASSWORD:?}', 'POSTGRES_USER=shop'],
          volumes: [`data:${PGDATA}`],
        }),
        app: idle({
          env_file: '.env',
          volumes: ['../app:/app', 'cache:/cache', '../bin/psql:/bin/manage'],
          networks: ['default', 'edge'],
          depends_on: { warm: { condition: 'service_completed_successfully', required: false } },
          ...probe(),
        }),
        assets: script('true'),
        warm: script('true'),
        always: idle({ profiles: ['', 'extra'], volumes: ['more:/more'], restart: 'always' }),
        setup: script('echo once >> /cache/runs', { profiles: ['setup'], volumes: ['cache:/cache'] }),
      },
      volumes: { data: {}, more: {}, cache: { name: cache, external: true } },
      networks: { edge: { name: edge, external: true } },
    },
    'docker/example.env': `COMPOSE_PROJECT_NAME=${sandbox.name}\r\nPOSTGRES_PASSWORD=\r\nDB_PASSWORD=\r\nexport SECRET_KEY=changeme\r\nSTRIPE_API_KEY=\r\n`,
    'app/config.example.yml': 'a: 1\n',
    'app/phpunit.xml.dist': '<a/>',
    'app/other.example.yml': 'a: 1\n',
    'bin/psql': '#!/bin/sh\necho "$@" >> /cache/runs\n',
    '.gitignore': 'config.yml\nphpunit.xml\n',
    'README.md': [
      '# Shop\n## Set-up\n```sh\ncd docker\ndocker compose up -d\ndocker compose run --rm setup',
      '$ docker compose exec app manage migrate\ndocker compose exec app manage createsuperuser\n```',
      '## Upgrading\n```sh\ndocker compose exec app manage migrate --all\n```\n',
    ].join('\n'),
  })
  chmodSync(site.path('bin/psql'), 0o755)
  await site.git('init -q')
  const { stdout } = await site.ok('init --yes')
  expect(stdout).toContain('Only you can supply STRIPE_API_KEY in docker/.env.')
  expect(stdout).not.toContain('Start the site')
  const { compose_files, create_definitions } = parse(site.read('sitectl.yaml'))
  expect(compose_files).toEqual(['docker/docker-compose.yml'])
  expect(create_definitions[0]).toMatchObject({
    init_volumes: [{ name: 'more' }, { name: 'data' }],
    may_exit: ['assets', 'warm', 'setup'],
    ready_message: 'To create the first account: sitectl exec app manage createsuperuser',
  })

  await site.up()
  const exec = async (service, text) => (await site.ok(['exec', '-T', service, 'sh', '-c', text])).stdout
  const [password, same, key, token] = (
    await exec('app', 'echo $POSTGRES_PASSWORD,$DB_PASSWORD,$SECRET_KEY,$STRIPE_API_KEY')
  ).split(',')
  expect(`${password} ${key}`).toMatch(/^(\w{64}) (?!\1)\w{64}$/)
  expect([same, token]).toEqual([password, ''])
  expect(await exec('app', 'cat /cache/runs')).toBe('once\nmigrate')
  expect(['config.yml', 'phpunit.xml', 'other.yml'].filter((name) => site.has(`app/${name}`))).toEqual(['config.yml'])
  await exec('db', `printf '#!/bin/sh\\necho "$@"' > /bin/psql; chmod +x /bin/psql`)
  expect((await site.ok(['db', '-c', 'select 1'])).stdout).toBe('-U shop -c select 1')

  const steps = async () => (await site.json('validate')).findings.filter(({ kind }) => kind === 'step')
  expect(await steps()).toMatchObject([{ rule: 'missing-value', place: 'docker/.env:5' }])
  site.write({ 'docker/.env': site.read('docker/.env').replace('API_KEY=', 'API_KEY=sk_1') })
  expect(await steps()).toEqual([])
})

test('a missing certificate, password, .env or override file is made', async ({ sandbox }) => {
  const db = idle({ environment: { MYSQL_ROOT_PASSWORD: '${DB_ROOT_PASSWORD}' } })
  const first = sandbox.site({
    'compose.yaml': { services: { db, web: idle({ volumes: ['./tls/site.crt:/c.crt', './tls/site.key:/c.key'] }) } },
    'compose.override.yaml.example': { services: { web: { ports: ['80'] } } },
  })
  expect((await first.ok('init --yes')).stdout).toContain('Start the site')
  await first.up()
  expect(await first.exec('db', 'echo $MYSQL_ROOT_PASSWORD')).toHaveLength(64)
  expect(await first.exec('web', 'cat /c.crt /c.key')).toMatch(/BEGIN CERTIFICATE.*BEGIN PRIVATE KEY/s)
  expect(first.has('compose.override.yaml')).toBe(true)

  const app = idle({ env_file: '.env', user: '${APP_UID:-50000}' })
  const second = sandbox.site({ 'compose.yaml': { services: { app } } }, `${sandbox.name}-second`)
  expect((await second.json('init --yes')).todo).toEqual([])
  await second.up()
  expect(await second.exec('app', 'id -u')).toBe(String(process.getuid()))
})

test('profiles that only the example sets count before it is copied', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { db: idle({ profiles: ['db'], volumes: ['data:/data'] }) }, volumes: { data: {} } },
    '.env.example': 'COMPOSE_PROFILES=db\n',
  })
  expect((await site.json('init --yes')).definition.init_volumes).toEqual([{ name: 'data' }])
  const { conditions } = await site.json('status')
  expect(conditions.find(({ type }) => type === 'Ready').status).toBe('False')
})

test('services that share an image get one entry, and advice on style one line', async ({ sandbox }) => {
  const services = Array.from({ length: 21 }, (_, index) => [
    [`app${index}`, built({ image: `shop${index % 3}`, restart: 'always' })],
    [`tool${index}`, idle({ image: `tool${index}:1`, restart: 'always' })],
  ])
  const site = sandbox.site({
    'compose.yaml': { services: Object.fromEntries(services.flat()) },
    'app/Dockerfile': dockerfile(),
  })
  expect((await site.json('init --yes')).definition.images).toHaveLength(3)
  expect((await site.ok('validate')).stdout.split('\n')).toEqual([
    'Advice on style: 21 unpinned-image. To see it: sitectl validate --all',
    expect.stringContaining('No problems found.'),
  ])
  expect((await site.ok('validate --all')).stdout.match(/^warning unpinned-image/gm)).toHaveLength(21)
})

test('all that will still stop the site is listed at once, and validate reports the same', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': {
      services: {
        app: built({ env_file: 'app.env', environment: ['A=${A:?}', 'B=${B:?}'], volumes: ['./app.conf:/app.conf'] }),
        redis: idle(),
        // Nothing says that these end.
        init: idle({ profiles: ['x'], volumes: ['.:/all'] }),
        bootstrap: script('./wait', { profiles: ['x'] }),
      },
    },
    'app.env.example': 'DB_HOST=${DB_HOST:-"db"}\nREDIS_URL=redis://localhost:6379\n',
    'app/Dockerfile': dockerfile(),
    '.gitmodules': '[submodule "theme"]\n\tpath = app/theme\n',
    'setup.sh': '#!/bin/sh\n',
    'README.md':
      '# Shop\n\nRun `./setup.sh`, `docker compose run init` and `docker compose exec app shop site:install`.\n',
  })
  mkdirSync(site.path('app/theme'))
  await site.git('init -q')
  const { definition, todo } = await site.json('init --yes')
  expect([definition.docker_compose_init, definition.first_start]).toEqual([undefined, undefined])
  const expected = [
    'variable A',
    'variable B',
    'app/theme',
    'app.conf',
    'DB_HOST',
    'REDIS_URL',
    './setup.sh',
    'service init',
    'site:install',
  ]
  expect(todo).toHaveLength(expected.length)
  for (const part of expected) expect(todo.join('\n')).toContain(part)
  const { findings } = JSON.parse((await site.run('validate --json')).stdout)
  const reported = findings.filter(({ kind }) => kind !== 'style').map(({ message, fix }) => `${message} ${fix}`)
  expect(reported.sort()).toEqual(todo.sort())
})

const postgres = (password = '${DB_PASSWORD}') => idle({ environment: { POSTGRES_PASSWORD: password } })
const token = (secret) => `eyJh.e30.${createHmac('sha256', secret).update('eyJh.e30').digest('base64url')}`

// Each row: the example, the keys to generate, and other services and files.
test.for([
  [
    'DB_PASSWORD=secret\nURL=pg://a:${DB_PASSWORD}@db\nSTRIPE_SECRET_KEY=changeme\nACME_SECRET=\nSMTP_PASSWORD=',
    ['DB_PASSWORD'],
  ],
  ['DB_PASSWORD=secret\nURL=pg://a:secret@db', undefined],
  [
    'STATS_DB_PASSWORD=',
    ['STATS_DB_PASSWORD'],
    { db: postgres('fixed'), olap: { ...postgres('${STATS_DB_PASSWORD:?}'), volumes: [PGDATA], profiles: ['x'] } },
  ],
  ['DB_PASSWORD=secret', undefined, { api: idle({ command: ['api', '--db-password=secret'] }) }],
  [
    'DB_PASSWORD=secret',
    undefined,
    { api: idle({ volumes: ['./conf:/conf'] }) },
    { 'conf/db.yml': 'pass: "secret"\n' },
  ],
  ['DB_PASSWORD=\nREDIS_PASSWORD=', undefined, { db: postgres('fixed'), redis: idle({ env_file: '.env' }) }],
  [`JWT_SECRET=your-secret\nANON=${token('your-secret')}\nENCRYPTION_KEY=\nSESSION_SECRET=Zk3w9q`, undefined],
  [
    'APP_KEY=\n# openssl rand -base64 24\nACME_SECRET=\nENC_KEY=your-32-chars\nSHOPIFY_SECRET=',
    [
      { key: 'APP_KEY', format: 'base64', bytes: 32, prefix: 'base64:' },
      { key: 'ACME_SECRET', format: 'base64', bytes: 24 },
      { key: 'ENC_KEY', bytes: 16 },
    ],
  ],
])('a random value goes only where it is harmless: %j', async ([example, expected, services, files], { sandbox }) => {
  const db = postgres(example.includes('DB_') ? undefined : 'fixed')
  const site = sandbox.site({
    'compose.yaml': { services: { db, app: idle({ env_file: '.env' }), ...services } },
    '.env.example': example,
    ...files,
  })
  expect((await site.json('init --dry-run')).definition.init_artifacts[0].generate).toEqual(expected)
})
