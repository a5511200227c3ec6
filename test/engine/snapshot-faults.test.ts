// Each fault ends with the old data or the new, whole, or with a refusal to start.
import { randomBytes } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { ended, failAt, READ, STOP, WRITE } from '../support/faults.js'
import { test } from '../support/sandbox.js'
import { lockingDatabase, lockingSite, PGDATA, SECRET } from '../support/stacks.js'

/** A database with two stores, a volume and a folder, which hold the same word unless they were mixed. */
function siteFiles(more = {}) {
  const db = lockingDatabase('data', { volumes: [`data:${PGDATA}`, './files:/files'], ...more })
  return lockingSite('data', { data_folders: ['files'] }, { db })
}

async function started(sandbox, word, files = siteFiles()) {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const site = sandbox.site(files)
  mkdirSync(site.path('files'))
  await site.up()
  await fill(site, word)
  return site
}

const inDb = (site, script) => site.sandbox.docker('exec', `${site.sandbox.name}-db-1`, 'sh', '-c', script)
const inspectDb = (site, format) => site.sandbox.docker('inspect', '-f', format, `${site.sandbox.name}-db-1`)
const isRunning = async (site) => (await inspectDb(site, '{{.State.Running}}')) === 'true'
const fill = (site, word) => inDb(site, `echo ${word} | tee ${PGDATA}/word /files/word`)
/** It fails unless the database runs, and opens with today's password. */
const words = (site) =>
  inDb(site, `cmp /run/secrets/password ${PGDATA}/password && echo $(cat ${PGDATA}/word /files/*)`)
const listed = async (site) => (await site.json('snapshot list')).snapshots.map(({ name }) => name)
const save = async (site, name) => (await site.json(`snapshot save ${name}`)).snapshot.folder

test('a save that is cut short keeps no snapshot, and starts the site again or says so', async ({ sandbox }) => {
  const site = await started(sandbox, 'old')
  await failAt(site, 'snapshot save cut', [STOP, READ], 'SIGINT')
  expect(await words(site)).toBe('old old')

  // A clean leaves the site stopped after its snapshot. This interrupt comes when that gets its name.
  site.write({
    'trap.cjs': `const fs = require('fs/promises'), { rename } = fs
fs.rename = (from, to) => { if (to.includes('/clean-')) process.kill(process.pid, 'SIGINT'); return rename(from, to) }`,
  })
  const env = { NODE_OPTIONS: `--require ${site.path('trap.cjs')}` }
  await ended(site.run('compose clean --yes --json', { env }), 'SIGINT')
  expect(await words(site)).toBe('old old')
  const [whole] = await listed(site)

  const said = await failAt(site, 'snapshot save cut', [STOP, READ], 'no daemon')
  expect([said, await isRunning(site)]).toEqual([expect.stringContaining('Start it: sitectl up'), false])
  await site.up()

  await failAt(site, 'snapshot save cut', [STOP, READ], 'SIGKILL')
  expect(await listed(site)).toEqual([whole])
  expect((await site.run('status')).stdout).toContain('A snapshot was cut short')
  // The next copy starts what the killed one had stopped.
  const library = dirname(await save(site, 'cut'))
  expect(readdirSync(library)).toEqual([whole, 'cut'])
  expect(await words(site)).toBe('old old')
  const users = await sandbox.docker('ps', '-a', '--filter', `volume=${sandbox.name}_data`, '--format', '{{.Names}}')
  expect(users).toBe(`${sandbox.name}-db-1`)

  // A container runs on without its secret's file, but does not start again.
  site.remove(SECRET.path)
  const { stderr } = await site.failure('snapshot save kept')
  expect(stderr).toMatch(/could not be started again.*Saved the snapshot kept/s)
  expect(await listed(site)).toEqual(['kept', 'cut', whole])
})

test('a restore that is cut short is never started, until it is repeated or undone', async ({ sandbox }) => {
  const site = await started(sandbox, 'old', siteFiles({ restart: 'always' }))
  const policy = () => inspectDb(site, '{{.HostConfig.RestartPolicy.Name}}')
  await save(site, 'old')
  await fill(site, 'new')
  const restore = 'snapshot restore old --yes'

  expect(await failAt(site, `${restore} --no-snapshot`, [STOP], 'SIGINT')).toContain('the data is as it was')
  await site.up()
  expect(await words(site)).toBe('new new')

  // Both stores are emptied, and then both are filled.
  await failAt(site, restore, [WRITE, WRITE, WRITE, WRITE], 'SIGKILL')
  expect((await site.failure('compose up')).code).toBe('RestoreUnfinished')
  for (const command of ['compose up -d db', 'compose start', 'compose restart', 'compose run db', 'snapshot save']) {
    expect((await site.run(command)).stderr, command).toContain('The restore of old did not finish')
  }
  // With `always`, Docker would start it after a reboot.
  expect([await isRunning(site), await policy()]).toEqual([false, 'unless-stopped'])

  for (const fault of ['SIGINT', 'no daemon']) {
    expect(await failAt(site, restore, [WRITE, WRITE], fault)).toMatch(/site stays stopped.*sitectl undo/s)
    expect((await site.failure('compose up')).code).toBe('RestoreUnfinished')
  }
  await site.ok('undo --yes')
  expect([await words(site), await policy()]).toEqual(['new new', 'always'])

  const said = await failAt(site, restore, [WRITE, /^POST \S+\/start/], 'SIGINT')
  expect(said).toContain('The data of old is restored, but the site is not up')
  await site.up()
  expect(await words(site)).toBe('old old')
})

test('a full disk stops a save, a clean, an export, an import and a restore with nothing lost', async ({
  sandbox,
  skip,
}) => {
  const disk = sandbox.site({}, 'data')
  const mount = (options) => disk.spawn('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', disk.dir])
  skip((await mount('size=1m')).failed && process.env.CI !== 'true', 'this user cannot mount a tmpfs')
  sandbox.onEnd(() => disk.spawn('umount', [disk.dir], { cwd: '/' }))
  const site = await started(sandbox, 'old')
  await inDb(site, `head -c 2000000 /dev/urandom >${PGDATA}/noise`)
  const code = async (command) => (await site.failure(command)).code

  for (const command of ['snapshot save full', 'compose clean --yes'])
    expect([await code(command), await words(site)]).toEqual(['DiskFull', 'old old'])

  await mount('remount,size=3m')
  const library = dirname(await save(site, 'old'))
  expect(await code(`snapshot export old ${disk.path('old.tar')}`)).toBe('DiskFull')
  expect(readdirSync(disk.dir).filter((name) => /old|partial/.test(name))).toEqual([])
  await site.ok('snapshot export old ../old.tar')
  expect(await code('snapshot import ../old.tar --name again')).toBe('DiskFull')
  await fill(site, 'new')
  expect([await code('snapshot restore old --yes'), await words(site)]).toEqual(['DiskFull', 'new new'])
  expect(readdirSync(library)).toEqual(['old'])

  // With no room to note that a restore has begun, none begins.
  await disk.spawn('dd', ['if=/dev/zero', 'of=filler'])
  expect(await code('snapshot restore old --yes --no-snapshot')).toBe('StateUnwritable')
  expect(await words(site)).toBe('new new')
  disk.remove('filler')

  const files = siteFiles()
  files['compose.yaml'].volumes.data = { driver_opts: { type: 'tmpfs', device: 'tmpfs', o: 'size=1m' } }
  await site.compose('down -v')
  site.write(files)
  expect([await code('snapshot restore old --yes'), await code('compose up')]).toEqual([
    'DiskFull',
    'RestoreUnfinished',
  ])
  // The volume did not exist before that restore, so the way back empties it.
  await site.ok('undo --yes')
  expect(await inDb(site, `echo $(ls ${PGDATA}; cat /files/word)`)).toMatch(/^(password )?new$/)
})

/** Runs a command that reads `content` from a pipe at `path`, and sends the signal when half of it is read. */
async function signalWhileReading(site, command, path, content, signal) {
  await site.spawn('mkfifo', [path], { reject: true })
  const run = site.run(`${command} --json`)
  const pipe = await open(path, 'w')
  await pipe.writeFile(content.subarray(0, content.length / 2))
  run.kill(signal)
  // The reader may have gone by now.
  await pipe.writeFile(content.subarray(content.length / 2)).catch(() => {})
  await pipe.close()
  await ended(run, signal)
  rmSync(path)
}

test('a snapshot that is cut off, damaged, newer or from another site changes nothing', async ({ sandbox }) => {
  const site = await started(sandbox, 'old')
  const commit = (where, message) => where.git('init').then(() => where.git(`commit --allow-empty -m ${message}`))
  await commit(site, 'ours')
  await inDb(site, `head -c 2000000 /dev/urandom >${PGDATA}/noise`)
  const folder = await save(site, 'old')
  await fill(site, 'new')
  const out = sandbox.site({}, 'out')
  const code = async (command, where = site) => (await where.failure(command)).code

  const storeFile = join(folder, 'store-1.tar.gz')
  const store = readFileSync(storeFile)
  rmSync(storeFile)
  for (const signal of ['SIGINT', 'SIGKILL']) {
    await signalWhileReading(site, 'snapshot export old ../out/old.tar', storeFile, store, signal)
    expect(out.has('old.tar')).toBe(false)
  }
  writeFileSync(storeFile, store)
  await site.ok('snapshot export old ../out/old.tar')
  expect(out.files()).toEqual(['old.tar'])

  const archive = readFileSync(out.path('old.tar'))
  for (const signal of ['SIGINT', 'SIGKILL'])
    await signalWhileReading(site, 'snapshot import ../out/pipe --name copy', out.path('pipe'), archive, signal)
  expect(await listed(site)).toEqual(['old'])

  const damage = (content) => Buffer.from(content).fill(randomBytes(16), 1_000_000, 1_000_016)
  const newer = (content) => Buffer.from(content.toString('latin1').replace('"version": 1', '"version": 2'), 'latin1')
  for (const [content, expected] of [
    [archive.subarray(0, 1_000_000), 'SnapshotDamaged'],
    [damage(archive), 'SnapshotDamaged'],
    [newer(archive), 'SnapshotTooNew'],
  ]) {
    out.write({ 'bad.tar': content })
    expect(await code('snapshot import ../out/bad.tar --name copy')).toBe(expected)
  }
  writeFileSync(storeFile, damage(store))
  for (const command of ['snapshot restore old --yes', 'snapshot export old ../out/again.tar'])
    expect(await code(command)).toBe('SnapshotDamaged')
  expect([readdirSync(dirname(folder)), await words(site)]).toEqual([['old'], 'new new'])

  // The undo does not pass over the newest snapshot to one that is older.
  writeFileSync(storeFile, store)
  await site.ok('snapshot restore old --yes')
  await site.ok('undo --yes')
  const [newest] = await listed(site)
  const manifest = join(dirname(folder), newest, 'manifest.json')
  writeFileSync(manifest, newer(readFileSync(manifest)))
  for (const command of ['undo --yes', `snapshot restore ${newest} --yes`])
    expect(await code(command)).toBe('SnapshotTooNew')
  expect(await words(site)).toBe('new new')

  const other = sandbox.site(siteFiles(), `${sandbox.name}-other`)
  await commit(other, 'theirs')
  await other.ok('snapshot import ../out/old.tar')
  expect([await code('snapshot restore old --yes', other), other.has('files')]).toEqual([
    'SnapshotFromOtherSite',
    false,
  ])
  expect((await other.json('snapshot restore old --force --dry-run')).restored).toEqual(['data', 'files'])
})

test('a restore says which stores came or went since, and its snapshot is not pruned first', async ({ sandbox }) => {
  const withVolume = (name) => {
    const files = siteFiles({ volumes: [`data:${PGDATA}`, './files:/files', `${name}:/extra`] })
    files['compose.yaml'].volumes[name] = {}
    return files
  }
  const site = await started(sandbox, 'old', withVolume('lost'))
  await inDb(site, 'rm /files/word; touch /extra/lost')
  await save(site, 'old')
  site.write(withVolume('gained'))
  await site.up()
  await sandbox.docker('volume', 'rm', `${sandbox.name}_lost`)
  await inDb(site, 'touch /extra/gained')

  // The folder was empty in the snapshot, so it is empty again.
  const contents = () => inDb(site, `echo $(cat ${PGDATA}/word; ls /files; ls /extra)`)
  await fill(site, 'new')
  const { stdout } = await site.ok('snapshot restore old --yes')
  expect(stdout).toMatch(/no such store: lost\n.*snapshot restore old\nLeft as it is: gained/)
  expect(await contents()).toBe('old gained')

  for (let count = 0; count < 2; count++) await site.ok('undo --yes')
  const [, , oldest] = await listed(site)
  await site.ok(`snapshot restore ${oldest} --yes`)
  expect([await contents(), await listed(site)]).toEqual(['new word gained', expect.arrayContaining([oldest])])
})
