import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { startSshd } from '../support/sshd.js'
import { databaseSite, idle } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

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
