import { createSocket } from 'node:dgram'
import { cpSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import {
  built,
  definition,
  dockerfile,
  freePort,
  idle,
  lockingDatabase,
  lockingSite,
  PGDATA,
  readRow,
  SECRET,
  script,
} from '../support/stacks.js'

const web = (more = {}) => script('hostname > /tmp/index.html; exec httpd -f -h /tmp', more)
const portsOf = async (site) => (await site.json('ports')).ports.map(({ published }) => published)
const plainModel = async (site, options) => JSON.parse(await site.compose('config --format json', options))

async function commit(site) {
  await site.git('init -q -b main')
  await site.git('add -A')
  await site.git('commit -qm first')
  return site
}

/** A clone in a folder of the same name. */
async function cloneOf(site, parent = 'other') {
  const clone = site.sandbox.site({}, `${parent}/${site.sandbox.name}`)
  await clone.git(['clone', '-q', site.dir, '.'])
  return clone
}

async function hold(sandbox, port, host = '0.0.0.0') {
  const server = createServer()
  await new Promise((resolve, reject) => server.on('error', reject).listen(port, host, resolve))
  const release = () => new Promise((resolve) => server.close(resolve))
  sandbox.onEnd(release)
  return release
}

test('a clone in which every name is fixed gets its own, and follows the Compose files', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const { name } = sandbox
  const port = await freePort()
  const subnet = `10.${200 + (port % 50)}.${(port >> 8) % 250}`
  const services = {
    db: lockingDatabase('data', {
      container_name: `${name}-database`,
      networks: { default: { ipv4_address: `${subnet}.9` } },
    }),
    web: built({ image: `${name}/app:dev`, ports: [`${port}:80`] }),
    worker: idle({ image: `${name}/app:dev`, pull_policy: 'never', environment: { SITE: `http://localhost:${port}` } }),
  }
  const rest = {
    volumes: { data: { name: `${name}-data` } },
    networks: { default: { name: `${name}-net`, ipam: { config: [{ subnet: `${subnet}.0/24` }] } } },
    secrets: { password: { file: SECRET.path } },
  }
  const first = await commit(
    sandbox.site({
      'sitectl.yaml': definition({ init_artifacts: [SECRET] }),
      'compose.yaml': { name, services, ...rest },
      'app/Dockerfile': dockerfile('one'),
    }),
  )
  const files = first.files()
  await first.up()
  await first.exec('db', `echo precious > ${PGDATA}/row`)
  expect(first.files().filter((file) => !files.includes(file) && !file.startsWith('.git'))).toEqual([
    'secrets',
    SECRET.path,
  ])

  const second = await cloneOf(first)
  second.write({ 'app/Dockerfile': dockerfile('two') })
  await second.git('commit -qam two')
  const before = second.files()
  const preview = await second.reconcile('--dry-run')
  expect([preview.project.name, preview.kinds]).toEqual([`${name}-2`, ['settle', 'init', 'build', 'up']])
  expect(preview.steps[0].notes).toContain(`SITE still holds localhost:${port}`)
  expect(second.files()).toEqual(before)

  const started = await second.up()
  expect([started.kinds, started.steps[0].notes]).toEqual([preview.kinds, preview.steps[0].notes])
  expect([await readRow(first), await readRow(second)]).toEqual(['precious', 'none'])
  expect([await first.exec('worker', 'cat /built'), await second.exec('worker', 'cat /built')]).toEqual(['one', 'two'])
  expect(await second.exec('web', `nslookup -type=a ${name}-database. | tail -2`)).not.toContain(`${subnet}.`)
  expect((await second.git('status --porcelain')).stdout).toBe('')
  expect([(await second.up()).cache, (await first.up()).cache]).toEqual(['hit', 'hit'])
  // With -f, Compose loads no override file.
  expect(JSON.parse(await second.compose('-f compose.yaml config --format json')).name).toBe(`${name}-2`)

  const [moved] = await portsOf(second)
  const added = await freePort()
  const { worker, db, ...others } = services
  second.write({
    'compose.yaml': { name, services: { web: { ...others.web, ports: [`${port}:80`, `${added}:81`] } }, ...rest },
  })
  await second.ok('ps')
  expect(Object.keys((await plainModel(second)).services)).toEqual(['web'])
  await second.up()
  expect(await portsOf(second)).toEqual([moved, added])
})

test.for([
  ['a tracked override', { 'compose.override.yaml': { services: { web: { labels: { a: 'b' } } } } }, true],
  ['a tracked .env', { '.env': 'A=b\n' }, true],
  [
    'COMPOSE_FILE',
    { 'more.yaml': 'services: {}\n', '.gitignore': '.env\n', '.env': 'COMPOSE_FILE=compose.yaml:more.yaml' },
    true,
  ],
  ['no git', {}, true],
  ['a name in a tracked .env', { '.env': 'COMPOSE_PROJECT_NAME=NAME\n' }, false],
  ['both files tracked', { '.env': 'A=b\n', 'compose.override.yaml': 'services: {}\n' }, false],
])('plain Compose reaches the copy with %s', async ([kind, files, isHeld], { sandbox }) => {
  const port = await freePort()
  const first = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { web: web({ ports: [`${port}:80`] }) } },
    ...files,
  })
  if (files['.env']) first.write({ '.env': files['.env'].replace('=NAME', `=${sandbox.name}`) })
  if (kind !== 'no git') await commit(first)
  await first.up()
  const second = sandbox.site({}, `other/${sandbox.name}`)
  cpSync(first.dir, second.dir, { recursive: true })
  const { stderr } = await second.ok('up')
  expect(stderr.includes('sitectl env')).toBe(!isHeld)
  if (kind !== 'no git') expect((await second.git('status --porcelain')).stdout).toBe('')

  const [moved] = await portsOf(second)
  const env = isHeld ? {} : (await second.json('env')).variables
  const { name, services } = await plainModel(second, { env })
  expect([name, services.web.ports[0].published]).toEqual([`${sandbox.name}-2`, String(moved)])
  const answer = await (await fetch(`http://127.0.0.1:${moved}`)).text()
  expect((await second.ok('exec -T web hostname')).stdout).toBe(answer.trim())
  expect((await second.up()).cache).toBe('hit')
})

test('a port from a variable moves with it, and returns home at a later start', async ({ sandbox }) => {
  const [port, same] = [await freePort(), await freePort()]
  const text = `\ufeffPORT=${port}\r\nURL=http://localhost:\${PORT}\r\nDB_PORT=${same}`
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    '.env': text,
    'compose.yaml': { services: { web: idle({ ports: ['${PORT}:80', `\${DB_PORT}:${same}`], env_file: '.env' }) } },
  })
  await site.up()
  await site.ok('stop')
  const releases = [await hold(sandbox, port), await hold(sandbox, same)]
  expect((await site.failure('up', { env: { CI: 'true' } })).code).toBe('PreflightFailed')
  expect((await site.up()).kinds).toEqual(['settle', 'up'])
  const [moved, other] = await portsOf(site)
  expect([moved, other]).not.toContain(port)
  expect(other).not.toBe(same)
  // The second variable also tells the app where its database listens.
  expect(await site.exec('web', 'echo $URL $DB_PORT')).toBe(`http://localhost:${moved} ${same}`)

  for (const release of releases) await release()
  expect((await site.up()).cache).toBe('hit')
  await site.ok('stop')
  await site.up()
  expect(await portsOf(site)).toEqual([port, same])
  expect([site.read('.env'), site.files()]).toEqual([text, ['.env', 'compose.yaml', 'sitectl.yaml']])
})

test('UDP, a range and a port of an inactive service move, and stay moved until a reset', async ({ sandbox }) => {
  const [udp, taken] = [await freePort(), await freePort()]
  const range = 20_000 + (udp % 2000) * 5
  const socket = createSocket('udp4')
  await new Promise((resolve) => socket.bind(udp, resolve))
  const release = await hold(sandbox, range + 1, '127.0.0.1')
  const services = {
    web: idle({ ports: [`${udp}:53/udp`, `127.0.0.1:${range}-${range + 1}:80-81`, `${taken}:90`] }),
    tool: idle({ ports: [`${taken}:80`], profiles: ['tools'] }),
  }
  const site = sandbox.site({ 'sitectl.yaml': definition(), 'compose.yaml': { services } })
  await site.compose('up -d tool')
  await site.up()
  const { ports } = await site.json('ports')
  expect(ports.filter(({ declared, published }) => declared === published)).toMatchObject([{ service: 'tool' }])
  expect(ports[2].published - ports[1].published).toBe(1)
  expect((await plainModel(site)).services.web.ports.map(({ host_ip, protocol }) => host_ip ?? protocol)).toEqual([
    'udp',
    '127.0.0.1',
    '127.0.0.1',
    'tcp',
  ])

  socket.close()
  await release()
  await site.compose('--profile tools down')
  expect((await site.up()).kinds).toEqual(['up'])
  await site.ok('ports --reset')
  await site.up()
  expect(await portsOf(site)).toEqual([udp, range, range + 1, taken])
})

test('a port that is held on IPv6 alone moves', async ({ sandbox, skip }) => {
  const port = await freePort()
  await hold(sandbox, port, '::1').catch(() => skip('this machine has no IPv6'))
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { web: idle({ ports: [`${port}:80`] }) } },
  })
  expect((await site.up()).causes).toContain(`port ${port} is taken by another program`)
})

test('checkouts that start at the same moment get different values', async ({ sandbox }) => {
  const port = await freePort()
  const services = { web: web({ container_name: `${sandbox.name}-web`, ports: [`${port}:80`] }) }
  const sites = ['a', 'b', 'c'].map((parent) =>
    sandbox.site({ 'sitectl.yaml': definition(), 'compose.yaml': { services } }, `${parent}/${sandbox.name}`),
  )
  const outcomes = await Promise.all(sites.map((site) => site.up()))
  expect(new Set(outcomes.map(({ project }) => project.name)).size).toBe(3)
  const answers = await Promise.all(
    outcomes.map(async ({ urls }) => (await fetch(urls[0].url.replace('localhost', '127.0.0.1'))).text()),
  )
  expect(new Set(answers).size).toBe(3)
})

test('a copy keeps its name without its files or its record, and leaves a linked .env alone', async ({ sandbox }) => {
  const first = await commit(
    sandbox.site({
      'sitectl.yaml': definition(),
      'compose.yaml': { services: { web: idle() } },
      '.gitignore': '.env\n',
      '.env': 'A=b\n',
    }),
  )
  await first.up()
  const second = await cloneOf(first)
  symlinkSync(first.path('.env'), second.path('.env'))
  const refusal = await second.failure('up', { env: { COMPOSE_PROJECT_NAME: sandbox.name } })
  expect(refusal.code).toBe('ProjectNameTaken')
  const { name } = (await second.up()).project
  expect([name, first.read('.env')]).toEqual([`${sandbox.name}-2`, 'A=b\n'])

  await second.git('clean -xfdq')
  expect((await second.up()).project.name).toBe(name)
  const env = { SITECTL_DATA_DIR: `${sandbox.root}/empty` }
  expect((await second.up({ env })).project.name).toBe(name)
})

test("a volume that the files gain is never shared between copies, nor is a cleaned copy's name", async ({
  sandbox,
}) => {
  const { name } = sandbox
  const first = await commit(
    sandbox.site({
      'sitectl.yaml': definition({ init_artifacts: [{ path: '.env', copy_from: '.env.example' }] }),
      '.env.example': 'A=b\n',
      'compose.yaml': { name, services: { web: idle() } },
      'compose.override.yaml': 'services: {}\n',
    }),
  )
  await first.up()
  const second = await cloneOf(first)
  expect((await second.up()).causes).not.toContain('did not finish')
  const services = { web: idle({ volumes: ['uploads:/uploads'] }) }
  for (const site of [first, second])
    site.write({ 'compose.yaml': { name, services, volumes: { uploads: { name: `${name}-uploads` } } } })
  await first.up()
  expect((await second.run('run --rm web true')).stderr).toContain('belongs to another copy')
  await first.compose('down -v')
  await second.up()
  expect(await sandbox.list('volume')).toEqual([`${name}-uploads-2`])

  await second.ok('compose clean --yes')
  expect((await plainModel(second)).name).toBe(`${name}-2`)
})

test('a database that another project starts on the same volume ends the hit', async ({ sandbox }) => {
  const site = sandbox.site(lockingSite('data'))
  await site.up()
  site.write({
    'other.yaml': {
      services: { db: idle({ volumes: [`data:${PGDATA}`] }) },
      volumes: { data: { name: `${sandbox.name}_data` } },
    },
  })
  await site.compose(`-p ${sandbox.name}-other -f other.yaml up -d`)
  expect((await site.failure('up')).code).toBe('StoreInUse')
})

test("a copy's committed ports are named, with a way out that works", async ({ sandbox }) => {
  const port = await freePort()
  const files = { 'sitectl.yaml': definition(), 'compose.yaml': { services: { web: idle({ ports: [`${port}:80`] }) } } }
  const [first, second, third] = [files, files, {}].map((each, at) => sandbox.site(each, `${sandbox.name}-${at}`))
  await first.up()
  await second.up()
  for (const args of ['init -q', 'add -A', 'commit -qm all', ['clone', '-q', '.', third.dir]]) await second.git(args)
  const { code, advice } = await third.failure('up')
  expect(code).toBe('LocalSettingsTracked')
  await third.spawn('sh', ['-c', advice[0].split('that: ')[1]])
  const urls = await Promise.all([first, second, third].map(async (site) => (await site.up()).urls[0].url))
  expect(new Set(urls).size).toBe(3)
})
