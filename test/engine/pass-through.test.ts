import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, probe, SECRET, script } from '../support/stacks.js'
import { inTerminal, until } from '../support/terminal.js'

async function runningSite(sandbox) {
  const site = sandbox.site({ 'compose.yaml': { services: { app: script('echo started; sleep 3600') } } })
  await site.ok('compose up')
  return site
}

test('arguments, input, output and the exit code pass unchanged', { tags: 'versions' }, async ({ sandbox }) => {
  const site = await runningSite(sandbox)
  const words = ['', '--env-file', 'absent', '--help', '--json', '--context', 'a b', '$HOME', '--', '*']
  const result = await site.run(
    ['compose', 'exec', '-T', 'app', 'sh', '-c', 'printf "[%s]" "$@"; cat; echo oops >&2; exit 42', 'sh', ...words],
    { input: 'piped' },
  )
  expect(result).toMatchObject({
    exitCode: 42,
    stdout: `${words.map((word) => `[${word}]`).join('')}piped`,
    stderr: 'oops',
  })
  expect((await site.ok('compose logs --help')).stdout).toBe(await site.compose('logs --help'))
})

test('exec gets a terminal', async ({ sandbox }) => {
  const terminal = inTerminal(await runningSite(sandbox), 'compose exec app sh')
  await terminal.see('# ')
  terminal.type('tty; exit 5\r')
  await terminal.see('/dev/pts/')
  expect(await terminal.exitCode()).toBe(5)
})

test('Ctrl-C ends logs -f', { tags: 'versions' }, async ({ sandbox }) => {
  const terminal = inTerminal(await runningSite(sandbox), 'compose logs -f')
  await terminal.see('started')
  terminal.type('\x03')
  expect(await terminal.exitCode()).toBe(130)
})

test.for(['SIGINT', 'SIGTERM'])(
  '%s reaches Compose when there is no terminal',
  { tags: 'versions' },
  async (signal, { sandbox }) => {
    const child = (await runningSite(sandbox)).run('compose logs -f')
    await new Promise((resolve) => child.stdout.once('data', resolve))
    child.kill(signal)
    // The result comes only once every process that holds the output has ended.
    expect((await child).exitCode).toBe(130)
  },
)

test('a plain up in an unmanaged checkout detaches and removes orphans', async ({ sandbox }) => {
  const site = await runningSite(sandbox)
  site.write({ 'compose.yaml': { services: { other: idle() } } })
  expect((await site.up()).project.name).toBe(sandbox.name)
  expect(await sandbox.list('container')).toEqual([`${sandbox.name}-other-1`])
})

test('an up with other arguments runs no lifecycle step, and hints at one', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({}, { tool: idle({ profiles: ['tools'] }) }))
  const { stderr } = await site.ok('compose up -d --profile tools tool')
  expect(stderr.split('\n')[0]).toBe(
    'Hint: secrets/password is missing. Compose runs this as typed, with no init, build check or health wait; sitectl up has them.',
  )
  expect(site.has(SECRET.path)).toBe(false)
  expect(await sandbox.list('container')).toEqual([`${sandbox.name}-tool-1`])
})

test('a terminal shows steps, times and the wait in colour, unless NO_COLOR is set', async ({ sandbox }) => {
  const slow = idle({ volumes: ['.:/site'], ...probe('test -e /site/healthy', { start_period: '1h' }) })
  const site = sandbox.site(databaseSite({}, { slow }))
  const terminal = inTerminal(site, 'compose up')
  await terminal.see('waiting for slow: not healthy yet')
  site.write({ healthy: '' })
  expect(await terminal.exitCode()).toBe(0)
  expect(terminal.screen()).toMatch(
    /1\. init: secrets\/password is missing[\s\S]*✓ init \d[\s\S]*waiting for slow: not healthy yet \d+ s[\s\S]*✓ up \d/,
  )
  expect(terminal.raw()).toContain('\x1b[32m✓')

  const plain = inTerminal(site, 'compose up', { env: { NO_COLOR: '1' } })
  await plain.exitCode()
  expect(plain.raw()).toBe(`✓ ${sandbox.name} is up to date; nothing to do\r\n`)
})

test("a definition's command can ask on a terminal", async ({ sandbox }) => {
  const site = sandbox.site(
    databaseSite({ docker_compose_init: ['printf "Name? "; read name; echo "$name" > answer'] }),
  )
  const terminal = inTerminal(site, 'compose up')
  await until(() => terminal.screen().endsWith('Name? '))
  terminal.type('shop\r')
  expect(await terminal.exitCode()).toBe(0)
  expect(site.read('answer')).toBe('shop\n')
})
