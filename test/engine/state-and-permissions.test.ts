import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ordinaryUser } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { built, databaseSite, dockerfile, SECRET, script } from '../support/stacks.js'

function recordFile(sandbox) {
  const folder = join(sandbox.state.data, 'checkouts')
  return join(folder, readdirSync(folder)[0])
}

test('a damaged record is replaced by the safest guess', async ({ sandbox }) => {
  const site = sandbox.site({ ...databaseSite({}, { app: built() }), 'app/Dockerfile': dockerfile() })
  await site.up()
  const secret = site.read(SECRET.path)
  writeFileSync(recordFile(sandbox), '\0\0\0')

  site.remove(SECRET.path)
  expect((await site.failure('compose up')).code).toBe('SecretLost')
  site.write({ [SECRET.path]: secret })
  expect((await site.up()).kinds).toEqual(['init', 'build', 'up'])
  expect((await site.up()).cache).toBe('hit')
})

test("a newer sitectl's record is left alone", async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  await site.up()
  writeFileSync(recordFile(sandbox), '{"version":2}')
  for (const command of ['up', 'clean --yes'])
    expect((await site.failure(`compose ${command}`)).code).toBe('RecordTooNew')
  expect(readFileSync(recordFile(sandbox), 'utf8')).toBe('{"version":2}')
})

test('a read-only cache is worked around; a read-only data folder stops the run before any change', async ({
  sandbox,
}) => {
  const site = sandbox.site(databaseSite())
  for (const folder of [sandbox.state.cache, sandbox.state.data]) mkdirSync(folder, { mode: 0o500 })
  const { options } = await ordinaryUser(sandbox)
  expect(await site.failure('compose up', options)).toMatchObject({
    code: 'StateUnwritable',
    stderr: expect.stringContaining('SITECTL_DATA_DIR'),
  })
  expect(site.has('secrets')).toBe(false)

  chmodSync(sandbox.state.data, 0o700)
  expect((await site.up(options)).kinds).toEqual(['init', 'up'])
  expect((await site.up(options)).kinds).toEqual(['up'])
})

test('a daemon that refuses this user is told apart from one that is down', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite())
  const { options, relay } = await ordinaryUser(sandbox)
  chmodSync(relay.path, 0)
  expect(await site.failure('compose up', options)).toMatchObject({
    code: 'DaemonPermissionDenied',
    stderr: expect.stringContaining('usermod'),
  })
  expect(site.has('secrets')).toBe(false)
})

test('files that a container wrote as root count as present, and block a clean before anything goes', async ({
  sandbox,
  skip,
}) => {
  const init = script('umask 077; echo x > /site/certs/key; mkdir -m 755 /site/keys/sub; echo x > /site/keys/sub/key', {
    profiles: ['init'],
    volumes: ['.:/site'],
  })
  const fields = {
    init_artifacts: [SECRET, { path: 'certs/key' }, { path: 'keys/sub/key' }],
    docker_compose_init: ['rmdir keys/sub', 'docker compose run --rm init'],
  }
  const site = sandbox.site(databaseSite(fields, { init }))
  const { options } = await ordinaryUser(sandbox)
  const asRoot = (command) => sandbox.docker('run', '--rm', '-v', `${site.dir}:/site`, 'busybox', 'sh', '-c', command)
  sandbox.onEnd(() => asRoot('rm -rf /site/keys'))
  await site.up(options)
  skip(statSync(site.path('keys/sub')).uid !== 0, 'this daemon maps root to the host user')
  expect((await site.up(options)).cache).toBe('hit')

  expect(await site.failure('compose clean --yes', options)).toMatchObject({
    code: 'FileAccess',
    message: `Cannot remove ${site.path('keys/sub/key')}: permission denied.`,
    advice: [expect.stringContaining('sudo chown')],
  })
  expect(await sandbox.list('volume')).toHaveLength(1)
  expect(await site.compose('ps -q')).not.toBe('')

  await asRoot('chmod 700 /site/keys/sub')
  expect((await site.failure('compose up', options)).message).toBe(
    `Cannot read ${site.path('keys/sub/key')}: permission denied.`,
  )

  await asRoot('chmod 777 /site/keys/sub')
  await site.ok('compose clean --yes', options)
  expect([site.has('certs/key'), site.has('keys/sub/key')]).toEqual([false, false])
})
