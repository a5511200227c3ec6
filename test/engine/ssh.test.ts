import { existsSync, mkdirSync } from 'node:fs'
import { userInfo } from 'node:os'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { databaseSite, freePort, idle } from '../support/stacks.js'
import { inTerminal, until } from '../support/terminal.js'

const SSHD = '/usr/sbin/sshd'

/** An sshd of the test's own on loopback, and an `ssh` on PATH that reads none of the user's settings. */
async function startSshd(sandbox, skip) {
  skip(!existsSync(SSHD) && process.env.CI !== 'true', 'sshd is not installed')
  const port = await freePort()
  const keys = sandbox.site({}, 'ssh')
  for (const name of ['host', 'user'])
    await keys.spawn('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', name], { reject: true })
  const passed = ['PATH', 'DOCKER_HOST', 'DOCKER_CONFIG']
    .filter((name) => sandbox.env[name])
    .map((name) => `"${name}=${sandbox.env[name]}"`)
  keys.write({
    sshd_config: [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${keys.path('host')}`,
      `AuthorizedKeysFile ${keys.path('user.pub')}`,
      'StrictModes no',
      'PidFile none',
      'PasswordAuthentication no',
      `SetEnv ${passed.join(' ')} HOME=${sandbox.env.HOME}`,
    ].join('\n'),
    known_hosts: `[127.0.0.1]:${port} ${keys.read('host.pub')}`,
    ssh_config: `UserKnownHostsFile ${keys.path('known_hosts')}\nBatchMode yes\nIdentitiesOnly yes\nHost daemon\nHostName 127.0.0.1\nPort ${port}\nIdentityFile ${keys.path('user')}\n`,
    'bin/ssh': `#!/bin/sh\nexec /usr/bin/ssh -F '${keys.path('ssh_config')}' "$@"\n`,
  })
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true })
  const sshd = keys.spawn(SSHD, ['-D', '-e', '-f', keys.path('sshd_config')])
  sandbox.onEnd(() => sshd.kill())
  sandbox.env.PATH = `${keys.path('bin')}:${sandbox.env.PATH}`
  await until(async () => !(await keys.spawn('ssh', ['daemon', 'true'])).failed)
  return [
    '--ssh-hostname',
    '127.0.0.1',
    '--ssh-port',
    String(port),
    '--ssh-user',
    userInfo().username,
    '--ssh-key',
    keys.path('user'),
  ]
}

test('a remote context passes compose commands through ssh, with every word quoted', async ({ sandbox, skip }) => {
  const sshFlags = await startSshd(sandbox, skip)
  const remote = sandbox.site({ 'my stack.yaml': { services: { app: idle() } } }, `it's $HOME; remote`)
  const local = sandbox.site({}, 'local')
  await local.ok([
    'config',
    'set-context',
    'live',
    '--default',
    '--project-dir',
    remote.dir,
    '-f',
    'my stack.yaml',
    '--compose-project-name',
    sandbox.name,
    ...sshFlags,
  ])

  expect((await local.ok('compose up')).stderr).toContain('Using the context live: 127.0.0.1:')
  const words = ['a b', '', "it's", '"q"', '$HOME', '`id`', '; exit 9', '*', 'two\nlines', '\\', '~']
  const result = await local.run(
    ['compose', 'exec', '-T', 'app', 'sh', '-c', 'printf "[%s]" "$@"; cat; exit 7', 'sh', ...words],
    { input: 'in' },
  )
  expect(result).toMatchObject({ exitCode: 7, stdout: `${words.map((word) => `[${word}]`).join('')}in` })

  const terminal = inTerminal(local, 'compose exec app tty')
  expect([await terminal.exitCode(), terminal.screen()]).toEqual([0, expect.stringContaining('/dev/pts/')])

  for (const command of [
    'compose reconcile',
    'compose reconcile --reset-init -y',
    'compose clean -y',
    'image list',
    'image set --tag app=1',
    'image clear',
  ]) {
    expect((await local.failure(command)).code).toBe('RemoteContext')
  }
})

test('a local checkout can use a daemon behind ssh://', async ({ sandbox, skip }) => {
  await startSshd(sandbox, skip)
  const site = sandbox.site(databaseSite())
  const options = { env: { DOCKER_HOST: 'ssh://daemon' } }
  expect((await site.up(options)).kinds).toEqual(['init', 'up'])
  expect((await site.up(options)).cache).toBe('hit')
})
