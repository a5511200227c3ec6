import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect } from 'vitest'
import { offlineTest, test } from '../support/sandbox.js'
import { definition } from '../support/stacks.js'
import { inTerminal } from '../support/terminal.js'

const TYPED = ['--format=csv', '-y', '--help', '--json', '--context', 'x', '--', '', 'two words', '$HOME;*']
const ECHOED = TYPED.map((word) => `[${word}]`).join('')
const COMPOSE = {
  'compose.yaml': {
    services: { web: { image: 'busybox', command: 'sleep 600', init: true, ports: ['127.0.0.1::80'] } },
  },
}

test("a definition's commands get their arguments, streams and terminal", { tags: 'versions' }, async ({ sandbox }) => {
  const commands = {
    say: { service: 'web', exec: ['printf', '[%s]'] },
    pipe: { service: 'web', exec: 'cat; exit 7' },
    tty: { service: 'web', exec: 'tty && read -r answer && echo "got $answer"' },
    inside: { service: 'web', exec: 'echo "$SITECTL_URL"' },
    outside: { run: 'echo "$SITECTL_URL $PWD"' },
  }
  const files = { ...COMPOSE, 'sitectl.yaml': definition({ commands }), 'sub/file': '' }
  const site = sandbox.site(files)
  const [{ url }] = (await site.up()).urls
  expect((await site.ok(['say', ...TYPED])).stdout).toBe(ECHOED)
  const input = randomBytes(300_000)
  const piped = await site.run('pipe', { input, encoding: 'buffer', stripFinalNewline: false })
  expect([piped.exitCode, input.equals(piped.stdout)]).toEqual([7, true])
  expect((await site.ok('inside')).stdout).toBe(url)
  expect((await site.ok('outside', { cwd: site.path('sub') })).stdout).toBe(`${url} ${site.dir}`)

  const terminal = inTerminal(site, 'tty')
  await terminal.see('/dev/pts/')
  terminal.type('yes\r')
  await terminal.see('got yes')
  expect(await terminal.exitCode()).toBe(0)

  const copy = sandbox.site(files, 'copy')
  const options = { env: { COMPOSE_PROJECT_NAME: sandbox.name } }
  const refusal = await copy.run('exec web true', options)
  expect(refusal.exitCode).toBe(1)
  for (const name of ['inside', 'outside']) {
    expect(await copy.run(name, options)).toMatchObject({ exitCode: 1, stdout: '', stderr: refusal.stderr })
  }
})

offlineTest('a command on the host needs no daemon, and the help lists it', async ({ sandbox }) => {
  sandbox.env.DOCKER_HOST = `unix://${sandbox.root}/no-daemon.sock`
  const commands = {
    appended: { run: "printf '[%s]'\n", description: 'Repeat the words' },
    placed: { run: 'printf "[%s]" "$@" && echo " $SITECTL_PLUGIN_DIR"' },
    absent: { run: ['./absent'] },
    config: { run: 'echo mine' },
  }
  const site = sandbox.site({
    ...COMPOSE,
    'sitectl.yaml': { plugin: './kind' },
    'kind/plugin.yaml': { name: 'kind', ...definition({ commands }) },
  })
  await site.ok('config set-context shop')
  expect((await sandbox.site({}, 'away').ok(['--context', 'shop', 'appended', ...TYPED])).stdout).toBe(ECHOED)
  expect((await site.ok('placed a')).stdout).toBe(`[a] ${site.path('kind')}`)
  expect(await site.run('absent')).toMatchObject({ exitCode: 127, stderr: expect.stringContaining('commands.absent') })
  expect((await site.ok('config current-context --help')).stdout).toContain('USAGE')

  expect((await site.ok('--help')).stdout).toMatch(/SITE'S COMMANDS\n +appended +Repeat the words\n.* config +Hidden/s)
  expect((await site.ok('help absent')).stdout).toContain('Runs in the checkout: ./absent')
  expect((await site.failure('apended')).advice).toContain('Did you mean: sitectl appended')
  expect((await site.failure('constructor')).code).toBe('Usage')
  site.write({ 'kind/plugin.yaml': 'name: [' })
  expect((await site.failure('appended')).message).toContain('plugin.yaml:1')
  expect((await site.ok('--help')).stdout).toContain('DAILY COMMANDS')
})

offlineTest("a Go plugin's commands run through its executable", async ({ sandbox }) => {
  const script = '#!/bin/sh\nprintf "[%s]" "$@" "$PWD" "$(cat)"\nexit 3\n'
  const bin = sandbox.site(
    { 'sitectl-isle': script, 'sitectl-config': script, 'sitectl-drupal-example': script },
    'bin',
  )
  sandbox.env.PATH = `${bin.dir}:${process.env.PATH}`
  const home = sandbox.site()
  const { exitCode, stdout } = await home.run(['--context', 'its-own', 'isle', ...TYPED], { input: 'piped' })
  expect([exitCode, stdout]).toEqual([3, `[--context][its-own]${ECHOED}[${home.dir}][piped]`])
  for (const hidden of ['config', 'drupal-example'])
    expect((await home.ok([hidden, '--help'])).stdout).toContain('USAGE')
  expect((await home.ok('--help')).stdout).toMatch(/PLUGINS\n.* isle +Run /s)
})

test("a plugin's command can wrap a tool and stream bytes, in its own sites only", async ({ sandbox }) => {
  const command = (base, body) => `import * as fs from 'node:fs'
    import { ${base} } from 'sitectl'
    export default class extends ${base} { async execute() { ${body} } }`
  const withSite = (body) => command('PassThroughCommand', `const site = await this.openSite(); ${body}`)
  const home = sandbox.site(
    {
      'plugin.yaml': { name: 'wiki', ...definition() },
      'package.json': JSON.stringify({
        name: 'sitectl-wiki',
        version: '1.0.0',
        type: 'module',
        oclif: { commands: './commands' },
      }),
      'commands/wiki/say.js': withSite(`process.exitCode = await site.exec('web', ['printf', '[%s]', ...this.argv])`),
      'commands/wiki/db/copy.js': withSite(`
        await site.exec('web', ['sh', '-c', 'cat > /tmp/dump'], { stdin: fs.createReadStream(this.argv[0]) })
        await site.exec('web', ['cat', '/tmp/dump'], { stdout: fs.createWriteStream('streamed') })
        await site.exec('web', ['true'], { stdin: fs.createReadStream(this.argv[0]) })
        fs.writeFileSync('captured', await site.composeOutput(['exec', 'web', 'cat', '/tmp/dump']))`),
      'commands/wiki/where.js': command('SiteCommand', 'return { dir: (await this.openSite({ anySite: true })).dir }'),
    },
    'plugin',
  )
  await home.ok('plugins link')
  const dump = randomBytes(1_000_000)
  const site = sandbox.site({ ...COMPOSE, 'sitectl.yaml': { plugin: 'wiki' }, dump })
  await site.up()
  await site.ok('config set-context shop')
  expect((await home.ok(['--context', 'shop', 'wiki', 'say', ...TYPED])).stdout).toBe(ECHOED)
  await site.ok('wiki db copy dump')
  for (const file of ['streamed', 'captured']) expect(dump.equals(readFileSync(site.path(file)))).toBe(true)
  expect((await site.run('wiki db copy absent')).stderr).toMatch(/^Error: Cannot pass the data .*absent'$/)

  const other = sandbox.site(COMPOSE, 'other')
  expect(await other.run('wiki say x')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('not a wiki site'),
  })
  expect(await other.json('wiki where')).toEqual({ dir: other.dir })
})
