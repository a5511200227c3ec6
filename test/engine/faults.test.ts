import { execa } from 'execa'
import { expect } from 'vitest'
import { daemonRelay, dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { built, databaseSite, dockerfile, idle, probe, SECRET, script } from '../support/stacks.js'
import { inTerminal, until } from '../support/terminal.js'

/** `sh gate STEP` fails or hangs when a file says so. It hangs in a grandchild that ignores SIGINT and SIGHUP. */
const GATE = `[ ! -e "fail-$1" ] || exit 3
[ -e "hold-$1" ] || exit 0
nohup sleep 120 >/dev/null 2>&1 &
exec >/dev/null 2>&1
echo $$ $! > pids.new && mv pids.new pids
wait
`

/** One handler serves SIGINT and SIGTERM, so they take turns. */
const matrix = (steps) =>
  steps.flatMap((step, index) => ['failure', index % 2 ? 'SIGTERM' : 'SIGINT', 'SIGKILL'].map((fault) => [step, fault]))

async function survivors(site) {
  if (!site.has('pids')) return []
  const { stdout } = await execa('ps', ['-o', 'pid=,stat=', '-p', site.read('pids').trim().replace(' ', ',')], {
    reject: false,
  })
  return stdout
    .split('\n')
    .filter((line) => /\d/.test(line) && !line.includes('Z'))
    .map((line) => Number.parseInt(line, 10))
}

/** Sends the fault once the run has `reached` its step, and checks how the run ends. */
async function expectEnd(site, run, fault, reached) {
  if (fault !== 'failure' && reached) {
    await until(reached)
    run.kill(fault)
  }
  if (fault === 'SIGKILL') {
    await until(() => run.signalCode)
    for (const pid of await survivors(site)) process.kill(pid, 'SIGKILL')
    return
  }
  const { exitCode, stdout } = await run
  expect(exitCode === 130).toBe(fault !== 'failure')
  expect(JSON.parse(stdout).error.code).toMatch(
    fault === 'failure' ? /CommandFailed|ServicesNotReady|VolumeInUse|FileAccess/ : /Interrupted/,
  )
  expect(await survivors(site)).toEqual([])
}

test.for(matrix(['init', 'build', 'up', 'wait']))('reconcile: %s meets %s', async ([step, fault], { sandbox }) => {
  const fields = {
    init_artifacts: [SECRET, { path: 'cert' }],
    docker_compose_init: ['echo x > cert', 'sh gate init'],
    docker_compose_build: ['docker compose build', 'sh gate build'],
    docker_compose_up: ['docker compose up -d', 'sh gate up'],
  }
  const app = built({
    command: ['sh', '-c', 'test ! -e /site/fail-wait && sleep 3600'],
    volumes: ['.:/site'],
    ...probe('test ! -e /site/hold-wait -a ! -e /site/fail-wait', { start_period: '1h' }),
  })
  const site = sandbox.site({ ...databaseSite(fields, { app }), 'app/Dockerfile': dockerfile(), gate: GATE })
  await site.up()
  await site.exec('db', 'echo precious > /data/file')

  const gate = `${fault === 'failure' ? 'fail' : 'hold'}-${step}`
  site.remove('cert')
  site.write({ 'app/Dockerfile': dockerfile('two'), [gate]: '' })
  const run = site.run('compose up --json')
  let said = ''
  run.stderr.on('data', (chunk) => {
    said += chunk
  })
  await expectEnd(site, run, fault, () =>
    step === 'wait' ? said.includes('sh gate up') && said.includes('waiting for app') : site.has('pids'),
  )

  site.remove(gate)
  const unfinished = { init: ['init', 'build', 'up'], build: ['build', 'up'] }[step] ?? ['up']
  const next = await site.up()
  expect(next, next.causes).toMatchObject({ cache: 'miss', kinds: unfinished })
  expect(await site.exec('db', 'cat /data/file')).toBe('precious')
  expect(await site.exec('app', 'cat /built')).toBe('two')
})

/** Each returns the options that make a teardown step meet the fault, and how to tell that it is there. */
const TEARDOWN_TRAPS = {
  down(site, fault) {
    site.write({ [`${fault === 'failure' ? 'fail' : 'hold'}-down`]: '' })
    return {
      env: dockerShim(site.sandbox, 'case "$*" in *" down "*) sh gate down || exit;; esac'),
      reached: () => site.has('pids'),
    }
  },
  async 'remove-volume'(site, fault) {
    let seen = false
    const { env } = await daemonRelay(site.sandbox, (request, client) => {
      if (!/^DELETE \S*\/volumes\//.test(request)) return false
      seen = true
      if (fault === 'failure') client.write('HTTP/1.1 409 Conflict\r\nContent-Length: 6\r\n\r\nin use')
      return true
    })
    return { env, reached: () => seen }
  },
  // Removing a file takes no time, so the fault is raised from inside the process.
  'remove-file'(site, fault) {
    const raise = fault === 'failure' ? "throw new Error('EIO: i/o error')" : `process.kill(process.pid, '${fault}')`
    site.write({
      'trap.cjs': `const fs = require('fs'), { rmSync } = fs\nfs.rmSync = (path, o) => { if (path.endsWith('/.env')) ${raise}; rmSync(path, o) }`,
    })
    return { env: { NODE_OPTIONS: `--require ${site.path('trap.cjs')}` } }
  },
}

test.for(matrix(Object.keys(TEARDOWN_TRAPS)))('clean: %s meets %s', async ([step, fault], { sandbox }) => {
  const project = `${sandbox.name}-named`
  const files = databaseSite({ init_artifacts: [{ path: '.env', copy_from: '.env.example' }, SECRET] })
  const site = sandbox.site({ ...files, '.env.example': `COMPOSE_PROJECT_NAME=${project}\n`, gate: GATE })
  await site.up()
  await site.exec('db', 'echo precious > /data/file')
  await sandbox.docker('volume', 'create', '--label', `com.docker.compose.project=${project}`, `${project}_kept`)

  const { env, reached } = await TEARDOWN_TRAPS[step](site, fault)
  await expectEnd(site, site.run('compose clean --yes --json', { env }), fault, reached)

  expect(site.has(SECRET.path)).toBe(true)
  if (step !== 'remove-file') {
    expect(await sandbox.docker('run', '--rm', '-v', `${project}_data:/data`, 'busybox', 'cat', '/data/file')).toBe(
      'precious',
    )
  }
  expect((await site.reconcile('--dry-run')).cache).toBe('miss')

  await site.ok('compose clean --yes')
  expect([await sandbox.list('container'), await sandbox.list('volume')]).toEqual([[], [`${project}_kept`]])
  expect([site.has(SECRET.path), site.has('.env')]).toEqual([false, false])
})

test('Ctrl-C on a terminal stops the command and its children', async ({ sandbox }) => {
  const site = sandbox.site({ ...databaseSite({ docker_compose_init: ['sh gate init'] }), gate: GATE, 'hold-init': '' })
  const terminal = inTerminal(site, 'compose up')
  await until(() => site.has('pids'))
  terminal.type('\x03')
  expect(await terminal.exitCode()).toBe(130)
  expect(await survivors(site)).toEqual([])
})

test('an interrupted `compose run` leaves no container running', { tags: 'versions' }, async ({ sandbox }) => {
  const stubborn = script('touch /site/started; sleep 3600', { init: false, profiles: ['init'], volumes: ['.:/site'] })
  const site = sandbox.site(databaseSite({ docker_compose_init: ['docker compose run --rm stubborn'] }, { stubborn }))
  const run = site.run('compose up')
  await until(() => site.has('started'))
  run.kill('SIGTERM')
  expect((await run).exitCode).toBe(130)
  await until(async () => !(await sandbox.docker('ps')).includes(sandbox.name))
})

test('when the daemon goes away mid-run, the error says so and the next run finishes', async ({ sandbox }) => {
  const slow = idle({ volumes: ['.:/site'], ...probe('test -e /site/healthy', { start_period: '1h' }) })
  const site = sandbox.site(databaseSite({ docker_compose_up: ['docker compose up -d', 'touch started'] }, { slow }))
  const relay = await daemonRelay(sandbox)
  const failure = site.failure('compose up', { env: relay.env })
  await until(() => site.has('started'))
  relay.close()
  expect(await failure).toMatchObject({ code: 'DaemonUnreachable', exitCode: 1 })

  site.write({ healthy: '' })
  expect((await site.up()).kinds).toEqual(['up'])
})

test('a daemon that refuses to list images, as the containerd store does at times, changes nothing', async ({
  sandbox,
}) => {
  const site = sandbox.site({ ...databaseSite({}, { app: built() }), 'app/Dockerfile': dockerfile() })
  await site.up()
  let refusals = 0
  const { env } = await daemonRelay(sandbox, (request, client) => {
    if (!/^GET \S*\/images\/json/.test(request)) return false
    refusals++
    client.write('HTTP/1.1 404 Not Found\r\nContent-Length: 7\r\n\r\ncontent')
    return true
  })
  expect([(await site.up({ env })).cache, refusals]).toEqual(['hit', 1])
})
