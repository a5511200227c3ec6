import { existsSync, mkdirSync } from 'node:fs'
import { userInfo } from 'node:os'
import { freePort } from './stacks.js'
import { until } from './terminal.js'

const SSHD = '/usr/sbin/sshd'

/** An sshd of the test's own on loopback, and an `ssh` on PATH that reads none of the user's settings. */
export async function startSshd(sandbox, skip) {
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
