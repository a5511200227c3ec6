import { randomInt } from 'node:crypto'
import { readdirSync } from 'node:fs'
import fc from 'fast-check'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, built, definition, idle, probe, script } from '../support/stacks.js'

// Each run has another seed. SEED repeats one, and ROUNDS makes it longer.
const SEED = Number(process.env.SEED ?? randomInt(1e9))
const ROUNDS = Number(process.env.ROUNDS ?? 1)

const dockerfile = (value) => `FROM busybox\nENV IMAGE=${value}\n`
const appDockerfile = (name) => (value) =>
  `FROM ${name}-base\nENV IMAGE=${value}\nRUN mkdir /vendor && echo $BASE.$IMAGE > /vendor/version\n`
const included = (value) => ({ services: { worker: idle({ environment: [`INCLUDED=${value}`] }) } })
const override = (value) => ({ services: { app: { environment: [`OVERRIDE=${value}`] } } })

function siteFiles(name) {
  return {
    'sitectl.yaml': definition({
      images: [{ service: 'app', build_policy: 'OnChange' }],
      init_artifacts: [{ path: 'cert' }],
      docker_compose_init: ['test -s cert || echo $$ > cert'],
    }),
    'compose.yaml': {
      include: ['more.yaml'],
      services: {
        db: script('cat /proc/sys/kernel/random/uuid > /boot/id; exec sleep 3600', {
          image: `${name}-db`,
          volumes: ['data:/data', 'boot:/boot'],
          ...probe(),
        }),
        side: idle({ network_mode: 'service:db' }),
        job: script('cp /in/seed /data/seed; ls /migrations > /data/applied; cat /boot/id > /data/seeded', {
          volumes: ['./in:/in:ro', './migrations:/migrations', 'data:/data', 'boot:/boot'],
          ...after('db', 'service_healthy'),
        }),
        app: built({
          command: ['sh', '-c', 'cp /run/secrets/key /key; exec sleep 3600'],
          secrets: ['key'],
          environment: ['DOTENV=${DOTENV}', 'SHELL_VALUE=${SHELL_VALUE:-0}'],
          env_file: 'app.env',
          volumes: ['./cert:/cert:ro', 'data:/data', 'boot:/boot', './conf:/conf', './dist:/dist', '/vendor'],
          ...after('job', 'service_completed_successfully'),
        }),
        extra: idle({ profiles: ['extra'] }),
      },
      volumes: { data: {}, boot: {} },
      secrets: { key: { file: 'key' } },
    },
    'more.yaml': included(0),
    'compose.override.yml': override(0),
    'app/Dockerfile': appDockerfile(name)(0),
    key: '0',
    conf: '0',
    'dist/page': '0',
    'migrations/first': '',
    'app.env': 'ENV_FILE=0\n',
    '.env': 'DOTENV=0\n',
    'in/seed': '0',
  }
}

async function buildBase(site, value) {
  await site.spawn('docker', ['build', '-t', `${site.sandbox.name}-base`, '-'], {
    input: `FROM busybox\nENV BASE=${value}\n`,
    reject: true,
  })
  return { BASE: value }
}

/** Each makes one change, and returns what the containers must show from then on. A change may find nothing to act on. */
function changesFor(site) {
  const { name, env } = site.sandbox
  const docker = (...args) => site.spawn('docker', args)
  const editing = (key, file, content) => (value) => {
    site.write({ [file]: content(value) })
    return { [key]: value }
  }
  const replacing = (key, path, file) => (value) => {
    site.remove(path)
    return editing(key, file, String)(value)
  }
  const container = (value) => `${name}-${['db', 'app', 'worker'][value % 3]}-1`
  const acting =
    (...words) =>
    (value) =>
      docker(...words, container(value)).then(() => ({}))
  const doing = (action) => async (value) => {
    await action(value)
    return {}
  }
  return {
    dotenv: editing('DOTENV', '.env', (value) => `DOTENV=${value}\n`),
    envFile: editing('ENV_FILE', 'app.env', (value) => `ENV_FILE=${value}\n`),
    included: editing('INCLUDED', 'more.yaml', included),
    override: editing('OVERRIDE', 'compose.override.yml', override),
    dockerfile: editing('IMAGE', 'app/Dockerfile', appDockerfile(name)),
    secret: editing('KEY', 'key', String),
    replaceFile: replacing('CONF', 'conf', 'conf'),
    replaceFolder: replacing('PAGE', 'dist', 'dist/page'),
    migration: doing((value) => site.write({ [`migrations/${value}`]: '' })),
    base: (value) => buildBase(site, value),
    restart: acting('restart', '-t', '5'),
    restartDatabase: doing(() => docker('restart', '-t', '5', `${name}-db-1`)),
    seed: editing('SEED', 'in/seed', String),
    shell: (value) => Object.assign(env, { SHELL_VALUE: String(value) }) && { SHELL_VALUE: value },
    profiles: doing(() => Object.assign(env, { COMPOSE_PROFILES: env.COMPOSE_PROFILES ? '' : 'extra' })),
    stop: acting('stop'),
    pause: acting('pause'),
    kill: acting('kill'),
    remove: acting('rm', '-f'),
    orphan: doing(async () => {
      site.write({ 'branch.yaml': { services: { orphan: idle() } } })
      await site.compose('-f branch.yaml up -d')
      site.remove('branch.yaml')
    }),
    retag: doing((value) => site.spawn('docker', ['build', '-t', `${name}-db`, '-'], { input: dockerfile(value) })),
    removeImage: doing(() => docker('rmi', '-f', '--no-prune', `${name}-app`)),
    removeVolume: doing(async () => [
      await docker('rm', '-f', ...['db', 'job', 'app'].map((each) => `${name}-${each}-1`)),
      await docker('volume', 'rm', `${name}_data`),
    ]),
    removeNetwork: doing(async () => [
      await site.compose('--profile * stop'),
      await docker('network', 'rm', `${name}_default`),
    ]),
    removeArtifact: doing(() => site.has('cert') && site.remove('cert')),
  }
}

const LOOK_INSIDE = `echo $DOTENV $ENV_FILE $SHELL_VALUE $OVERRIDE $IMAGE $(for f in /data/seed /key /conf /dist/page; do cat $f; echo; done) $BASE
cat /vendor/version /cert /data/applied; cmp /boot/id /data/seeded && echo seeded`

async function expectStatusToAgree(site, story) {
  const [status, plan] = await Promise.all([site.json('status'), site.reconcile('--dry-run')])
  // A container that has just started is ready a moment later, which may fall between the two looks.
  const lasting = (steps) =>
    steps.filter(({ cause }) => !/^[^;]*: (just started|not healthy yet)$/.test(cause)).map(({ kind }) => kind)
  expect(lasting(status.pending), story).toEqual(lasting(plan.steps))
  const marks = status.services.filter(
    (each) => each.recreatePending || each.restartPending || each.rerunPending || each.updateReady,
  )
  if (plan.steps.length === 0) expect(marks, story).toEqual([])
}

test('after random changes, every container sees what the checkout holds, and Compose finds nothing to do', {
  timeout: ROUNDS * 1_200_000,
}, async ({ sandbox }) => {
  const site = sandbox.site(siteFiles(sandbox.name))
  await sandbox.docker('tag', 'busybox', `${sandbox.name}-db`)
  await buildBase(site, 0)
  console.log(`Random changes: SEED=${SEED}`)
  await site.up()

  const changes = changesFor(site)
  const kinds = Object.keys(changes)
  // A round is one shuffle of every kind of change, made a few at a time.
  const order = fc
    .sample(fc.shuffledSubarray(kinds, { minLength: kinds.length }), { seed: SEED, numRuns: ROUNDS })
    .flat()
  const values = fc.sample(fc.noBias(fc.nat(5)), { seed: SEED, numRuns: order.length })
  const sizes = fc.sample(fc.noBias(fc.integer({ min: 1, max: 3 })), { seed: SEED, numRuns: order.length })
  const expected = {
    DOTENV: 0,
    ENV_FILE: 0,
    SHELL_VALUE: 0,
    OVERRIDE: 0,
    IMAGE: 0,
    SEED: 0,
    KEY: 0,
    CONF: 0,
    PAGE: 0,
    BASE: 0,
    INCLUDED: 0,
  }

  while (order.length > 0) {
    const batch = order.splice(0, sizes.pop())
    for (const kind of batch) Object.assign(expected, await changes[kind](values.pop()))
    const story = `seed ${SEED}, after ${batch}`
    await expectStatusToAgree(site, story)
    await site.up()

    const [states, dryRun, app, side, worker, again] = await Promise.all([
      site.compose([
        'ps',
        '-a',
        '--format',
        '{{.Service}} {{.State}} {{.Health}}{{.ExitCode}}',
        'app',
        'db',
        'job',
        'worker',
      ]),
      site.spawn('docker', ['compose', 'up', '-d', '--remove-orphans', '--dry-run'], { all: true, timeout: 120_000 }),
      site.exec('app', LOOK_INSIDE),
      site.exec('side', 'ls /sys/class/net'),
      site.exec('worker', 'echo $INCLUDED'),
      site.up(),
    ])
    expect(states.split('\n').sort(), story).toEqual([
      'app running 0',
      'db running healthy0',
      'job exited 0',
      'worker running 0',
    ])
    expect(dryRun.all, story).toContain('-db-1')
    // Compose 2.29 says "Created" of a one-shot that it only starts again.
    expect(dryRun.all, story).not.toMatch(/Creating|Recreat|Remov|Build/)
    const { INCLUDED, ...inApp } = expected
    expect([app, worker], story).toEqual([
      `${Object.values(inApp).join(' ')}\n${expected.BASE}.${expected.IMAGE}\n${site.read('cert')}${readdirSync(site.path('migrations')).sort().join('\n')}\nseeded`,
      String(INCLUDED),
    ])
    expect(side, story).toContain('eth0')
    expect(again.cache, story).toBe('hit')
  }
})
