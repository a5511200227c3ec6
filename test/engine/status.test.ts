import { chmodSync, renameSync, utimesSync } from 'node:fs'
import { expect } from 'vitest'
import { dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { spyOnDocker } from '../support/spy.js'
import {
  after,
  built,
  databaseSite,
  definition,
  dockerfile,
  freePort,
  idle,
  probe,
  SECRET,
  script,
} from '../support/stacks.js'

const managed = (services, rest = {}) => ({ 'sitectl.yaml': definition(), 'compose.yaml': { services, ...rest } })

/** Each marker that is not false, as "service marker" or "service marker?". */
async function marks(site, options) {
  const { services } = await site.json('status', options)
  return services.flatMap((service) =>
    ['recreatePending', 'updateReady', 'restartPending']
      .filter((key) => service[key] !== false)
      .map((key) => `${service.name} ${key}${service[key] === null ? '?' : ''}`),
  )
}

test('status gives conditions, state, health and URLs, and only reads', { tags: 'versions' }, async ({ sandbox }) => {
  const port = await freePort()
  const site = sandbox.site(
    databaseSite(
      { docker_compose_init: ['echo ran >> log'] },
      { web: idle({ ...probe(), ports: [`127.0.0.1:${port}:80`] }) },
    ),
  )
  const before = site.files()
  const fresh = await site.json('status')
  expect(fresh.conditions.map(({ status }) => status)).toEqual(['False', 'True', 'False', 'False'])
  expect(fresh.services[0]).toMatchObject({ name: 'db', state: 'missing', health: null, recreatePending: false })
  expect(site.files()).toEqual(before)

  await site.up()
  expect(await site.json('status')).toMatchObject({
    project: { name: sandbox.name, dir: site.dir },
    services: [
      { name: 'db', state: 'running', health: null, urls: [] },
      { name: 'web', state: 'running', health: 'healthy', urls: [`http://localhost:${port}`] },
    ],
    diagnosis: null,
  })
  expect((await site.ok('status')).stdout).toMatch(/^web +running +healthy +- +http:\/\/localhost:\d+$/m)
})

test('a changed variable marks only its service; restart leaves the mark and up clears it', async ({ sandbox }) => {
  const site = sandbox.site({
    ...managed({
      direct: idle({ environment: { A: '${A}' } }),
      filed: idle({ env_file: 'app.env' }),
      pair: idle({ environment: { C: '${C}' }, deploy: { replicas: 2 } }),
    }),
    '.env': 'A=one\nB=one\nC=one\n',
    'app.env': 'B=${B}\n',
  })
  await site.up()
  expect(await marks(site)).toEqual([])

  site.write({ '.env': 'A=changed-value\nB=one\nC=one\n' })
  expect(await marks(site)).toEqual(['direct recreatePending'])
  const { all } = await site.ok('status', { all: true })
  expect(all).toContain('the configuration of direct changed')
  expect(all).not.toContain('changed-value')

  site.write({ '.env': 'A=one\nB=two\nC=one\n' })
  expect(await marks(site)).toEqual(['filed recreatePending'])
  await site.restart('filed')
  expect(await marks(site)).toEqual(['filed recreatePending'])

  site.write({ '.env': 'A=one\nB=two\nC=two\n' })
  await site.compose('stop pair')
  expect(await marks(site)).toEqual(['filed recreatePending', 'pair recreatePending'])
  await site.up()
  expect(await marks(site)).toEqual([])
})

test('one stale replica is enough, and a one-off container does not count', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { app: idle({ environment: { A: '${A}' } }) } },
    '.env': 'A=1',
  })
  await site.compose('up -d')
  await site.compose('run -d app', { env: { A: '3' } })
  expect(await marks(site)).toEqual([])
  site.write({ '.env': 'A=2' })
  await site.compose('up -d --no-recreate --scale app=2')
  expect((await site.json('status')).services).toMatchObject([{ running: 2, recreatePending: true }])
})

test('no way of writing a service gives a false mark', { tags: 'versions' }, async ({ sandbox }) => {
  const site = sandbox.site(
    {
      'compose.yaml': {
        services: {
          app: built({
            command: "sh -c 'sleep 3600 # $$HOME'",
            entrypoint: [],
            environment: { DOLLAR: 'a$$b', UNSET: null, EMPTY: '', TEXT: 'é <&> "q"\n😀', NO: 'no' },
            env_file: ['app.env', { path: 'absent.env', required: false }],
            labels: { 'a.b': '1.10' },
            ports: ['80', '127.0.0.1::81/udp'],
            expose: [90],
            extra_hosts: ['one:10.0.0.1', 'one:10.0.0.2', 'two:::1'],
            dns: '10.0.0.3',
            tmpfs: '/run',
            shm_size: '65m',
            memswap_limit: -1,
            ulimits: { nofile: { soft: 500, hard: 600 }, core: 0 },
            sysctls: ['net.core.somaxconn=100'],
            logging: { driver: 'json-file', options: { 'max-size': '1m' } },
            deploy: { restart_policy: { condition: 'on-failure', delay: '1s' } },
            networks: { default: { aliases: ['other'] } },
            secrets: ['key', { source: 'key', target: 'again', mode: 0o440 }],
            volumes: [
              './app:/short:ro',
              { type: 'bind', source: './app', target: '/long' },
              { type: 'bind', source: './app', target: '/strict', bind: { create_host_path: false } },
              { type: 'tmpfs', target: '/memory', tmpfs: { size: '1m' } },
              'data:/data',
              '/anonymous',
            ],
            'x-note': 'ignored',
            ...probe('test -d /', { start_period: '1m30s' }),
          }),
          unscaled: idle({ scale: 0, blkio_config: { device_read_bps: [{ path: '/dev/sda', rate: '1mb' }] } }),
          tool: idle({ profiles: ['tools'], links: ['app:alias'], healthcheck: { disable: true } }),
        },
        volumes: { data: {} },
        secrets: { key: { file: 'app.env' } },
      },
      'app/Dockerfile': dockerfile(),
      'app.env': "QUOTED='$literal \u0085\u007f'\n",
      '.env': 'COMPOSE_PROFILES=tools\n',
    },
    `with space é, $x/${sandbox.name}`,
  )
  await site.compose('up -d')
  expect((await site.json('status')).services).toHaveLength(3)
  expect(await marks(site)).toEqual([])
})

test('services that share a container are judged as up judges them', { tags: 'versions' }, async ({ sandbox }) => {
  const site = sandbox.site({
    ...managed({
      base: idle({ environment: { A: '${A}' }, volumes: ['/data'], ipc: 'shareable' }),
      joined: idle({
        network_mode: 'service:base',
        pid: 'service:base',
        ipc: 'service:base',
        environment: { B: '${B}' },
      }),
      reader: idle({ volumes_from: ['base:ro'] }),
      waiter: idle(after('base')),
    }),
    '.env': 'A=1\nB=1\n',
  })
  expect(await marks(site)).toEqual([])
  await site.up()
  expect(await marks(site)).toEqual([])
  site.write({ '.env': 'A=1\nB=2\n' })
  expect(await marks(site)).toEqual(['joined recreatePending'])

  await site.up()
  site.write({ '.env': 'A=2\nB=2\n' })
  const predicted = await marks(site)
  expect(predicted).toEqual(['base recreatePending', 'joined recreatePending', 'reader recreatePending'])
  expect(await recreatedByUp(site)).toEqual(predicted)
  expect(await marks(site)).toEqual([])
})

test('changed inline config content is marked just when up would recreate for it', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const files = (content) => managed({ app: idle({ configs: ['inline'] }) }, { configs: { inline: { content } } })
  const site = sandbox.site(files('one'))
  await site.up()
  expect(await marks(site)).toEqual([])
  site.write(files('two'))
  // Compose 2.29.7, 2.40.1 and 5.5.1 all leave the content out of the hash, so it is sitectl that recreates.
  const predicted = await marks(site)
  expect(predicted).toEqual(['app recreatePending'])
  expect(await recreatedByUp(site)).toEqual(predicted)
})

test('a retagged image is an update until up has run', { tags: 'versions' }, async ({ sandbox }) => {
  const image = `${sandbox.name}-image:1`
  const site = sandbox.site({ ...managed({ app: idle({ image }), other: idle() }), 'next/Dockerfile': dockerfile() })
  await sandbox.docker('tag', 'busybox', image)
  await site.up()
  await sandbox.docker('build', '-t', image, site.path('next'))
  expect(await marks(site)).toEqual(['app updateReady'])
  await site.up()
  expect(await marks(site)).toEqual([])
})

test('a changed secret or config asks for a restart, by hand or by up', async ({ sandbox }) => {
  const site = sandbox.site({
    ...managed(
      { keyed: idle({ secrets: ['key'] }), set: idle({ configs: ['conf'] }) },
      { secrets: { key: { file: 'keys/key' } }, configs: { conf: { file: 'conf' } } },
    ),
    'keys/key': 'one',
    conf: 'one',
    'older/key': 'old',
  })
  await site.up()
  chmodSync(site.path('keys/key'), 0o664)
  expect(await marks(site)).toEqual([])

  site.write({ conf: 'two' })
  utimesSync(site.path('conf'), new Date('2100-01-01'), new Date('2100-01-01'))
  expect(await marks(site)).toEqual(['set restartPending'])
  expect((await site.ok('status')).stdout).toContain('set: conf was edited')
  await site.restart('set')
  renameSync(site.path('older/key'), site.path('keys/key'))
  expect(await marks(site)).toEqual(['keyed restartPending'])
  site.remove('keys/key')
  expect(await marks(site)).toEqual(['keyed restartPending?'])
})

test('a hash that fails, is malformed or names another service is no information', async ({ sandbox }) => {
  const site = sandbox.site({ 'compose.yaml': { services: { app: idle() } } })
  await site.compose('up -d')
  const hash = 'a'.repeat(64)
  for (const answer of [`echo app ${hash}; exit 1`, 'echo app abc', `echo other ${hash}`, `echo app ${hash} more`]) {
    const env = dockerShim(sandbox, `case "$*" in *--hash*) ${answer}; exit;; esac`)
    expect(await marks(site, { env })).toEqual(['app recreatePending?'])
  }
})

test('a malformed label, or an up with files of its own, is no information', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { app: idle() } },
    'more.yaml': { services: { app: { user: '1' } } },
  })
  const labels = [`project=${sandbox.name}`, 'service=app', 'oneoff=False', 'config-hash=abc']
  const id = await sandbox.docker(
    'create',
    ...labels.flatMap((each) => ['-l', `com.docker.compose.${each}`]),
    'busybox',
  )
  expect(await marks(site)).toEqual(['app recreatePending?'])
  await sandbox.docker('rm', id)

  site.write({
    'sitectl.yaml': definition({ docker_compose_up: ['docker compose -f compose.yaml -f more.yaml up -d'] }),
  })
  await site.up()
  expect(await marks(site)).toEqual(['app recreatePending?'])
})

test('a failure is diagnosed with its secret masked, and an orphan is listed apart', async ({ sandbox }) => {
  const crash = script('echo "bad password $$(cat /run/secrets/password)"; exit 3', { secrets: ['password'] })
  const services = { job: crash, web: idle(after('job', 'service_completed_successfully')) }
  const site = sandbox.site(databaseSite({}, { ...services, old: idle() }))
  await site.failure('compose up')
  site.write(databaseSite({}, services))
  const status = await site.json('status')
  expect(status.services.slice(1)).toMatchObject([
    { name: 'job', state: 'exited', status: 'failed' },
    { name: 'web', state: 'created', status: 'blocked', blockedBy: ['job'] },
  ])
  expect(status.others).toMatchObject([{ name: 'old' }])
  expect(status.diagnosis.details.join('\n')).toContain('bad password ***')
  expect(JSON.stringify(status)).not.toContain(site.read(SECRET.path))
})

test('a checkout that waits for its .env says so', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: '.env', copy_from: '.env.example' }] }),
    'compose.yaml': { services: { app: idle({ environment: ['A=${A:?}'] }) } },
    '.env.example': 'A=1',
  })
  expect((await site.json('status')).conditions[0].message).toBe('.env is missing')
  await site.up()
  site.remove('.env')
  expect((await site.json('status')).services).toMatchObject([{ name: 'app', state: 'running', recreatePending: null }])
})

test('the number of Docker processes does not depend on the number of services', async ({ sandbox }) => {
  const site = sandbox.site({ key: 'x' })
  const counts = []
  for (const size of [2, 200]) {
    const more = (index) => ({
      secrets: ['key'],
      network_mode: 'none',
      ...(index > 0 && after('s0', 'service_healthy')),
    })
    const services = Array.from({ length: size }, (_, index) => [`s${index}`, idle(more(index))])
    site.write({ 'compose.yaml': { services: Object.fromEntries(services), secrets: { key: { file: 'key' } } } })
    await site.compose('up -d s0')
    const spy = spyOnDocker(sandbox)
    for (const command of ['status', 'healthcheck', 'graph', 'validate']) await site.run(command, { env: spy.env })
    counts.push(spy.calls().length)
  }
  expect(counts[0]).toBeGreaterThan(4)
  expect(counts[1]).toBe(counts[0])
})

async function recreatedByUp(site) {
  const containers = async () => (await site.compose(['ps', '-a', '--format', '{{.Service}} {{.ID}}'])).split('\n')
  const before = await containers()
  await site.up()
  const replaced = (await containers()).filter((line) => !before.includes(line))
  return replaced.map((line) => `${line.split(' ')[0]} recreatePending`).sort()
}
