import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { pack } from 'tar-stream'
import { expect } from 'vitest'
import { SitectlError } from '../../src/lib/errors.js'
import { exportSnapshot } from '../../src/snapshots/export.js'
import { importSnapshot } from '../../src/snapshots/import.js'
import {
  addSnapshot,
  deleteSnapshot,
  findSnapshot,
  listSnapshots,
  pruneSnapshots,
} from '../../src/snapshots/library.js'
import { newName } from '../../src/snapshots/names.js'
import { readCredentials, verifySnapshot } from '../../src/snapshots/restore.js'
import { offlineTest as test } from '../support/sandbox.js'

const SAMPLE = fileURLToPath(new URL('../stored/snapshot-1.tar', import.meta.url))
const EMPTY = {
  version: 1,
  name: 'gift',
  createdAt: '2027-01-01T00:00:00.000Z',
  automatic: true,
  cause: { kind: 'clean' },
  site: { project: 'shop', rootCommits: [] },
  leftOut: [],
  stores: [],
  credentials: [],
}
const ROOT = { name: 'data/', type: 'directory' }

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const libraryOf = (sandbox) => join(sandbox.root, 'library')
const names = (library) => listSnapshots(library).snapshots.map(({ name }) => name)

function tarOf(entries) {
  const tar = pack()
  for (const { content = '', ...header } of entries) tar.entry({ mtime: new Date(0), ...header }, content)
  tar.finalize()
  return buffer(tar)
}

/** An export with right checksums around any content, as a stranger could make it. */
async function exportOf({ tar, store = {}, manifest = {}, extra = [] }) {
  const unpacked = tar ?? (await tarOf([ROOT]))
  const content = gzipSync(unpacked)
  const part = {
    file: 'store-1.tar.gz',
    bytes: content.length,
    sha256: sha256(content),
    unpackedBytes: unpacked.length,
  }
  const stores = [{ name: 'db', kind: 'volume', database: true, services: [], ...part, ...store }]
  const text = typeof manifest === 'string' ? manifest : JSON.stringify({ ...EMPTY, stores, ...manifest })
  return tarOf([
    { name: 'manifest.json', content: text },
    { name: 'manifest.sha256', content: `${sha256(text)}  manifest.json\n` },
    { name: stores[0].file, content },
    ...extra,
  ])
}

/** Resolves to the snapshot or the error's code. A refusal must be clear, and leave nothing behind. */
async function tryImport(sandbox, bytes) {
  const library = libraryOf(sandbox)
  rmSync(library, { recursive: true, force: true })
  writeFileSync(join(sandbox.root, 'gift.tar'), bytes)
  try {
    return await importSnapshot(library, join(sandbox.root, 'gift.tar'))
  } catch (error) {
    if (!(error instanceof SitectlError)) throw error
    expect(error.message).toContain('gift.tar')
    expect(existsSync(library) ? readdirSync(library) : []).toEqual([])
    return error.code
  } finally {
    expect(readdirSync(sandbox.root).filter((name) => name !== 'library')).toEqual(['gift.tar', 'home'])
  }
}

test('a snapshot of version 1 opens whole, as an export and in a library, and tar unpacks it', async ({ sandbox }) => {
  const unpacked = sandbox.site({}, 'stored/before-upgrade')
  await unpacked.spawn('tar', ['-xf', SAMPLE], { reject: true })
  const manifest = JSON.parse(unpacked.read('manifest.json'))
  const stored = await verifySnapshot(findSnapshot(join(sandbox.root, 'stored'), 'before-upgrade'))
  expect(stored).toMatchObject(manifest)
  expect((await unpacked.spawn('tar', ['-xzOf', 'store-1.tar.gz', 'data/rows'])).stdout).toBe('one row')
  expect(await readCredentials(stored, ['secrets/db'])).toEqual([
    { path: 'secrets/db', mode: 0o600, content: Buffer.from('sample') },
  ])
  expect(await importSnapshot(libraryOf(sandbox), SAMPLE)).toMatchObject({ ...manifest, automatic: false })
})

test('a library and an export are private, and neither is overwritten unasked', async ({ sandbox }) => {
  const library = libraryOf(sandbox)
  const snapshot = await importSnapshot(library, SAMPLE)
  const file = join(sandbox.root, 'out.tar')
  await exportSnapshot(snapshot, file)
  const paths = [
    library,
    snapshot.folder,
    file,
    ...readdirSync(snapshot.folder).map((name) => join(snapshot.folder, name)),
  ]
  expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700, ...paths.slice(2).map(() => 0o600)])
  await expect(importSnapshot(library, file)).rejects.toMatchObject({ code: 'SnapshotExists' })
  await expect(exportSnapshot(snapshot, file)).rejects.toMatchObject({ code: 'FileExists' })
  await expect(exportSnapshot(snapshot, library)).rejects.toMatchObject({ code: 'FileExists' })
  await expect(exportSnapshot(snapshot, join(sandbox.root, 'no/out.tar'))).rejects.toMatchObject({ code: 'FileAccess' })
  await expect(importSnapshot(library, join(sandbox.root, 'no.tar'))).rejects.toMatchObject({ code: 'FileAccess' })
})

test('an export or import that is damaged or interrupted changes nothing', async ({ sandbox }) => {
  const library = libraryOf(sandbox)
  const snapshot = await importSnapshot(library, SAMPLE)
  const out = sandbox.site()
  const write = (options) => exportSnapshot(snapshot, out.path('out.tar'), options)
  for (const job of [write, (options) => importSnapshot(library, SAMPLE, { name: 'other', ...options })]) {
    const interrupt = new AbortController()
    await expect(job({ signal: interrupt.signal, onProgress: () => interrupt.abort() })).rejects.toMatchObject({
      code: 'Interrupted',
    })
  }
  const store = join(snapshot.folder, 'store-1.tar.gz')
  for (const damage of [
    () => writeFileSync(store, readFileSync(store).fill(1, 20, 30)),
    () => truncateSync(store, 20),
    () => rmSync(store),
  ]) {
    damage()
    await expect(verifySnapshot(snapshot)).rejects.toMatchObject({ code: 'SnapshotDamaged' })
    await expect(write()).rejects.toMatchObject({ code: 'SnapshotDamaged' })
  }
  expect([out.files(), readdirSync(library)]).toEqual([[], [snapshot.name]])
})

test('pruning keeps the named, the protected, the unreadable and the newest three automatic snapshots', async ({
  sandbox,
}) => {
  const library = libraryOf(sandbox)
  for (const [day, name] of ['named', 'a', 'b', 'c', 'd', 'e', 'f'].entries()) {
    await addSnapshot(library, async () => ({
      ...EMPTY,
      name,
      automatic: day > 0,
      createdAt: `2027-01-1${day}T00:00:00.000Z`,
    }))
  }
  sandbox.site({ 'manifest.json': '{"version": 2}' }, 'library/newer')
  expect(await pruneSnapshots(library, ['a'])).toEqual(['c', 'b'])
  expect(names(library)).toEqual(['f', 'e', 'd', 'a', 'named'])
  expect(listSnapshots(library).unreadable).toMatchObject([{ name: 'newer', error: { code: 'SnapshotTooNew' } }])
  await deleteSnapshot(library, 'newer')
  await expect(deleteSnapshot(library, 'newer')).rejects.toMatchObject({ code: 'SnapshotMissing' })
  for (const name of ['', '.', '..', '../home', 'a/', '-a', 'a\n'])
    await expect(deleteSnapshot(library, name)).rejects.toMatchObject({ code: 'Usage' })
})

test('a partial snapshot is never listed, and is cleared once its process has ended', async ({ sandbox }) => {
  const library = libraryOf(sandbox)
  const ended = sandbox.site().spawn('true', [])
  await ended
  sandbox.site({ 'manifest.json': JSON.stringify(EMPTY) }, `library/.sitectl-partial-${ended.pid}-00000000`)
  expect(listSnapshots(library)).toEqual({ snapshots: [], unreadable: [] })
  await addSnapshot(library, async () => {
    await addSnapshot(library, async () => ({ ...EMPTY, name: 'quick' }))
    expect(names(library)).toEqual(['quick'])
    return { ...EMPTY, name: 'slow' }
  })
  expect(readdirSync(library)).toEqual(['quick', 'slow'])
})

test('a new name has the time, and is free', ({ sandbox }) => {
  const now = new Date(2027, 0, 2, 13, 5, 9)
  mkdirSync(join(sandbox.root, newName(sandbox.root, 'clean', now)))
  expect(newName(sandbox.root, 'clean', now)).toBe('clean-20270102-130509-2')
})

const link = (name, linkname, type = 'symlink') => ({ name, linkname, type })

test.for([
  ['..', [{ name: 'data/../etc/x' }]],
  ['.. in an extended header', [{ name: 'data/x', pax: { path: 'data/../../x' } }]],
  ['an absolute path', [{ name: '/data/x' }]],
  ['a foreign path', [{ name: 'database/x' }]],
  ['a link in place of the store', [link('data', '/')]],
  ['a file below a link', [link('data/a', '/etc'), { name: 'data/a/x' }]],
  [
    'a file below a folder that became a link',
    [{ name: 'data/a', type: 'directory' }, link('data/a', '..'), { name: 'data/a/x' }],
  ],
  ['a hard link to outside', [link('data/a', '../etc/passwd', 'link')]],
  ['a hard link through a link', [link('data/a', '/etc'), link('data/b', 'data/a/passwd', 'link')]],
  [
    'a hard link through a hard link to a link',
    [link('data/a', '/etc'), link('data/b', 'data/a', 'link'), link('data/c', 'data/b/passwd', 'link')],
  ],
  ['a device', [{ name: 'data/disk', type: 'block-device', devmajor: 8 }]],
  ['a setuid program', [{ name: 'data/sh', mode: 0o4755 }]],
  ['a sparse file under another name', [{ name: 'data/x', pax: { 'GNU.sparse.name': '../x' } }]],
])('an import refuses a store with %s', async ([, entries], { sandbox }) => {
  expect(await tryImport(sandbox, await exportOf({ tar: await tarOf([ROOT, ...entries]) }))).toBe('SnapshotUnsafe')
})

const credential = (path, bytes = 0) => ({
  manifest: { stores: [], credentials: [{ path, mode: 0o600, file: 'credential-1', bytes, sha256: sha256('') }] },
})

test.for([
  ['a newer version', { manifest: { version: 2, stores: 'other' } }, 'SnapshotTooNew'],
  ['a path as its name', { manifest: { name: '../x' } }, 'SnapshotDamaged'],
  ['a path as a file name', { store: { file: '../../store-1.tar.gz' } }, 'SnapshotDamaged'],
  ['a credential outside the checkout', credential('../x'), 'SnapshotDamaged'],
  ['a huge credential', credential('x', 2 ** 40), 'SnapshotDamaged'],
  ['a file that is not listed', { extra: [{ name: '../x' }] }, 'SnapshotDamaged'],
  ['more data than it says', { tar: Buffer.alloc(2e7), store: { unpackedBytes: 2048 } }, 'SnapshotDamaged'],
  ['a store without entries', { tar: Buffer.alloc(1024) }, 'SnapshotDamaged'],
  [
    'a deeply nested manifest',
    { manifest: `{"version":1,"cause":${'['.repeat(2e5)}${']'.repeat(2e5)}}` },
    'SnapshotDamaged',
  ],
  ['a huge manifest', { manifest: ' '.repeat(2e6) }, 'NotSnapshot'],
  ['terminal commands', { manifest: { git: { branch: '\u001b[2J' } } }, 'SnapshotUnsafe'],
])('an import refuses a file with %s', async ([, changes, code], { sandbox }) => {
  expect(await tryImport(sandbox, await exportOf(changes))).toBe(code)
})

const SEEDED = { seed: 1, numRuns: 150 }
const damages = fc.record({
  edits: fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(255)), { maxLength: 3 }),
  cut: fc.option(fc.noBias(fc.nat()), { freq: 2 }),
})

function damaged(bytes, { edits, cut }) {
  const copy = Buffer.from(bytes)
  for (const [place, value] of edits) copy[place % copy.length] = value
  return cut === null ? copy : copy.subarray(0, cut % copy.length)
}

test('a randomly damaged export is refused, or imports with the same content', async ({ sandbox }) => {
  const sample = readFileSync(SAMPLE)
  const { importedAt: _, ...whole } = await tryImport(sandbox, sample)
  await fc.assert(
    fc.asyncProperty(damages, async (damage) => {
      const result = await tryImport(sandbox, damaged(sample, damage))
      if (typeof result === 'string') expect(['SnapshotDamaged', 'NotSnapshot', 'SnapshotTooNew']).toContain(result)
      else expect(await verifySnapshot(result)).toMatchObject(whole)
    }),
    SEEDED,
  )
})

test('a randomly damaged store under right checksums never crashes the import, nor passes when cut', async ({
  sandbox,
}) => {
  const tar = await tarOf([
    ROOT,
    { name: `data/${'é'.repeat(80)}`, content: 'x' },
    link('data/a', 'b'),
    link('data/b', 'data/a', 'link'),
  ])
  await fc.assert(
    fc.asyncProperty(damages, async (damage) => {
      const result = await tryImport(sandbox, await exportOf({ tar: damaged(tar, damage) }))
      if (typeof result === 'string' || damage.cut !== null)
        expect(['SnapshotDamaged', 'SnapshotUnsafe']).toContain(result)
    }),
    SEEDED,
  )
})

test('a store of random entries is imported only if no entry leads outside', async ({ sandbox }) => {
  const path = fc
    .array(fc.constantFrom('a', 'a', 'a', 'b', 'b', '..'), { minLength: 1, maxLength: 2 })
    .map((parts) => `data/${parts.join('/')}`)
  const entry = fc.record({ name: path, type: fc.constantFrom('directory', 'file', 'symlink', 'link'), linkname: path })
  let imported = 0
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { minLength: 1, maxLength: 4 }), async (entries) => {
      if ((await tryImport(sandbox, await exportOf({ tar: await tarOf([ROOT, ...entries]) }))) === 'SnapshotUnsafe')
        return
      imported++
      const types = new Map()
      for (const { name, type, linkname } of entries) {
        for (const used of type === 'link' ? [name, linkname] : [name]) {
          expect(used).not.toContain('..')
          expect(types.get(used.slice(0, used.lastIndexOf('/')))).not.toBe('symlink')
        }
        types.set(name, type === 'link' ? types.get(linkname) : type)
      }
    }),
    SEEDED,
  )
  expect(imported).toBeGreaterThan(10)
})
