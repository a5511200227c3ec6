import { readdirSync, readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { expect } from 'vitest'
import { withEngine } from '../../src/docker/engine.js'
import { createHolder, sweepHolders, TEMPORARY_LABEL, temporaryLabels } from '../../src/docker/holders.js'
import { send } from '../../src/lib/processes.js'
import { exportSnapshot } from '../../src/snapshots/export.js'
import { importSnapshot } from '../../src/snapshots/import.js'
import { readCredentials, restoreStores, verifySnapshot } from '../../src/snapshots/restore.js'
import { saveSnapshot } from '../../src/snapshots/save.js'
import { daemonRelay, dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'

const FILL = `mkdir -p a/empty; head -c 3000000 /dev/urandom >a/big; echo x >"é $(printf '\\377%0120d')"; ln a/big hard
ln -s /etc/passwd far; ln -s a near; mkfifo pipe; chown -h 70:71 . far a/big; chown 3000000 a; chmod 2750 . a
chmod 400 a/big; touch -d '2020-02-02 02:02:02' a/big a .`
const DESCRIBE = `find . | sort | while read -r f; do stat -c '%N %F %u:%g %a %h %Y' "$f"; done; md5sum a/big`

function setUp(sandbox) {
  const target = { dir: sandbox.root, env: sandbox.env }
  const library = join(sandbox.root, 'library')
  const whileStopped = (work) => work()
  const volume = { name: 'db', source: { volume: sandbox.name }, kind: 'volume', database: true, services: [] }
  const request = {
    name: 'one',
    automatic: false,
    cause: { kind: 'user' },
    site: { project: 'shop', rootCommits: [] },
    leftOut: [],
    credentials: [],
    stores: [volume],
    whileStopped,
  }
  return {
    target,
    library,
    volume,
    save: (changes = {}, to = {}) => saveSnapshot({ ...target, ...to }, library, { ...request, ...changes }),
    restore: async (snapshot, changes = {}, to = {}) =>
      restoreStores({ ...target, ...to }, await verifySnapshot(snapshot), {
        stores: [volume],
        whileStopped,
        ...changes,
      }),
    run: (script, mount = sandbox.name) =>
      sandbox.docker('run', '--rm', '--network=none', '-v', `${mount}:/v`, '-w', '/v', 'busybox', 'sh', '-ec', script),
    users: () => sandbox.docker('ps', '-a', '--filter', `volume=${sandbox.name}`, '--format', '{{.Names}}'),
  }
}

/** An environment whose open connections to the daemon can be cut. */
function cuttable(sandbox) {
  const pids = join(sandbox.root, 'pids')
  const env = { ...sandbox.env, ...dockerShim(sandbox, `echo $$ >>'${pids}'`) }
  const cut = () => {
    for (const pid of readFileSync(pids, 'utf8').trim().split('\n')) send(Number(pid), 'SIGKILL')
  }
  return { env, cut }
}

test('a volume and a folder come back exactly, also through an export, and nothing is merged', async ({ sandbox }) => {
  const { library, volume, save, restore, run, users } = setUp(sandbox)
  const folder = sandbox.site({}, 'my däta').dir
  const moved = join(sandbox.root, 'new/parent/data')
  await sandbox.docker('volume', 'create', '--label', 'kept=yes', sandbox.name)
  await sandbox.docker('create', '--name', sandbox.name, '-v', `${sandbox.name}:/v`, 'busybox')
  const before = [await run(`${FILL}; ${DESCRIBE}`), await run(`${FILL}; ${DESCRIBE}`, folder)]
  const credentials = [
    { path: 'secrets/db', mode: 0o640, content: Buffer.from('secret') },
    { path: '.env', mode: 0o600, keys: ['KEY'], content: Buffer.from('KEY=1\n') },
  ]
  const stores = [volume, { ...volume, name: 'files', kind: 'folder', source: { folder } }]
  await exportSnapshot(await save({ stores, credentials }), join(sandbox.root, 'one.tar'))
  const imported = await importSnapshot(library, join(sandbox.root, 'one.tar'), { name: 'two' })

  await run('rm hard; mkdir hard; touch .new a/empty/new; chown 0:0 .; chmod 777 .')
  let progress = {}
  await restore(imported, {
    stores: [volume, { name: 'files', source: { folder: moved } }],
    onProgress: (now) => {
      progress = now
    },
  })
  expect([await run(DESCRIBE), await run(DESCRIBE, moved)]).toEqual(before)
  expect(progress.done).toBe(progress.total)
  expect(await readCredentials(await verifySnapshot(imported), ['.env', 'other'])).toEqual([credentials[1]])
  expect(await sandbox.docker('volume', 'inspect', '-f', '{{.Labels.kept}}', sandbox.name)).toBe('yes')
  expect(await users()).toBe(sandbox.name)
  await run(`rm -r 'my däta' new`, sandbox.root)
})

test('a save that fails says why, and leaves no snapshot and no holder', async ({ sandbox }) => {
  const { library, save, run, users } = setUp(sandbox)
  await expect(save()).rejects.toMatchObject({ code: 'VolumeMissing' })
  await run('truncate -s 50M zeros')

  const interrupt = new AbortController()
  const interrupted = save({ onProgress: () => interrupt.abort() }, { signal: interrupt.signal })
  await expect(interrupted).rejects.toMatchObject({ code: 'Interrupted' })
  expect(await users()).toBe('')

  // A reply that is whole as HTTP, and stops among a file's zeros or before tar's end mark.
  const { stdout: tar } = await sandbox
    .site({ 'data/zeros': new Uint8Array(4096) })
    .spawn('tar', ['--format=ustar', '-cf', '-', 'data'], { encoding: 'buffer' })
  for (const length of [0, 3072, 5120]) {
    const relay = await daemonRelay(sandbox, (request, client) => {
      if (!/^GET \S+\/archive/.test(request)) return false
      client.write(`HTTP/1.1 200 OK\r\nContent-Length: ${length}\r\n\r\n`)
      client.write(tar.subarray(0, length))
      return true
    })
    await expect(save({}, { env: { ...sandbox.env, ...relay.env } })).rejects.toMatchObject({ code: 'CopyIncomplete' })
    relay.close()
  }

  const { env, cut } = cuttable(sandbox)
  await expect(save({ onProgress: cut }, { env })).rejects.toMatchObject({ code: 'DaemonUnreachable' })
  expect(readdirSync(library)).toEqual([])
  expect(await users()).toBe('')
})

test('a restore that fails says why, and can be repeated', async ({ sandbox }) => {
  const { volume, save, restore, run, users } = setUp(sandbox)
  await run('truncate -s 50M zeros')
  const snapshot = await save()

  // A volume can stand for the checkout's own folder.
  const checkout = sandbox.site({ file: 'kept' })
  const bound = `${sandbox.name}-bound`
  await sandbox.docker('volume', 'create', '-o', 'type=none', '-o', 'o=bind', '-o', `device=${checkout.dir}`, bound)
  const overCheckout = restore(snapshot, { stores: [{ ...volume, source: { volume: bound } }] }, { dir: checkout.dir })
  await expect(overCheckout).rejects.toMatchObject({ code: 'NotDataFolder' })
  expect(checkout.read('file')).toBe('kept')

  const small = `${sandbox.name}-small`
  await sandbox.docker('volume', 'create', '-o', 'type=tmpfs', '-o', 'device=tmpfs', '-o', 'o=size=1m', small)
  await expect(restore(snapshot, { stores: [{ ...volume, source: { volume: small } }] })).rejects.toMatchObject({
    code: 'DiskFull',
  })

  const interrupt = new AbortController()
  const onProgress = ({ done }) => done > 10e6 && interrupt.abort()
  await expect(restore(snapshot, { onProgress }, { signal: interrupt.signal })).rejects.toMatchObject({
    code: 'Interrupted',
  })
  expect(await users()).toBe('')

  const { env, cut } = cuttable(sandbox)
  const cutOff = restore(snapshot, { onProgress: ({ done }) => done > 10e6 && cut() }, { env })
  await expect(cutOff).rejects.toMatchObject({ code: 'DaemonUnreachable' })

  await restore(snapshot)
  expect(await run('stat -c %s *')).toBe('52428800')
})

test('a sweep removes the holder of a process that has ended, and no other', async ({ sandbox }) => {
  const ended = sandbox.site().spawn('true', [])
  await ended
  const owners = {
    ended: { [TEMPORARY_LABEL]: `${hostname()} ${ended.pid}` },
    lasting: {},
    remote: { [TEMPORARY_LABEL]: `elsewhere ${ended.pid}` },
    running: temporaryLabels(),
  }
  await withEngine(setUp(sandbox).target, async (engine) => {
    for (const [name, labels] of Object.entries(owners))
      await createHolder(engine, { mounts: [], labels, name: `${sandbox.name}-${name}` })
    await sweepHolders(engine)
  })
  expect(await sandbox.list('container')).toEqual(
    ['lasting', 'remote', 'running'].map((name) => `${sandbox.name}-${name}`),
  )
})
