import { renameSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { findRecord } from '../../src/site/identity/find-record.js'
import { projectName } from '../../src/site/identity/identify.js'
import { otherOwner } from '../../src/site/identity/ownership.js'
import { folderIdOf } from '../../src/state/folder-id.js'
import { recordOwnership } from '../../src/state/record-changes.js'
import { offlineTest } from '../support/sandbox.js'
import { container } from './observations.js'
import { ANONYMOUS, claim, DAEMON, gone, named, neighbour, projectVolume, record } from './site-data.js'

// These set the process's environment, so they run one at a time.
const withoutEngine = offlineTest.sequential

const volumes = [projectVolume('data', { createdAt: 'monday' })]
const saw = (createdAt) => claim({ claimedAt: 1, stores: [{ source: 'shop_data', createdAt }] })
const from = (origins, more = {}) => ({
  origins,
  containers: Object.keys(origins).map((workingDir) => container('db', { workingDir, ...more })),
})
const [ours, theirs] = [from({ '/shop': 'ours' }), from({ '/other': 'foreign' })]
const mixed = from({ '/shop': 'ours', '/other': 'foreign' })
const left = from({ '/other': 'gone' })
const leftData = from({ '/other': 'gone' }, { volumes: [ANONYMOUS], mounts: [named(ANONYMOUS)] })
const [earlier, later] = [claim({ claimedAt: 1 }), claim({ claimedAt: 99 })]
const renamed = { record: record({ project: claim({ name: 'x' }), earlierProjects: [claim()] }, '/other') }
const stoodHere = { record: record({ project: claim(), displaced: true }), location: undefined }

// biome-ignore format: one row a line
test.for([
  ['nothing exists', {}, 'free'],
  ['plain Compose left volumes', { volumes }, 'free'],
  ['plain Compose runs it from here', { ...ours, volumes }, 'free'],
  ['plain Compose runs it from another folder', theirs, '/other'],
  ['plain Compose left containers from a folder that is gone', { ...left, volumes }, 'free'],
  ['another checkout has its data', { other: neighbour(claim()), volumes }, '/other'],
  ['another checkout has its data under an earlier name', { other: neighbour(claim(), renamed), volumes }, '/other'],
  ['another checkout claims it, but it is empty', { other: neighbour(claim()) }, 'free'],
  ['another checkout is just starting it', { other: neighbour(claim(), { busy: true }) }, '/other'],
  ['another checkout claims only another name', { other: neighbour(claim({ name: 'x' })), volumes }, 'free'],
  ['a checkout that is gone has its data', { other: gone(claim()), volumes }, '/other'],
  ['a checkout that is gone has anonymous data', { other: gone(claim()), ...leftData }, '/other'],
  ['a checkout that is gone left only containers', { other: gone(claim()), ...left }, 'free'],
  ['a checkout that is gone used another daemon', { other: gone(claim({ daemon: 'far' })), volumes }, 'free'],
  ['an unrelated folder stood here and runs it', { other: neighbour(claim(), stoodHere), ...ours, volumes }, '/shop'],
  ['our claim is the later', { own: later, other: neighbour(earlier), volumes }, 'free'],
  ['our claim is the earlier', { own: earlier, other: neighbour(later), volumes }, '/other'],
  ['our later claim is on another daemon', { own: { ...later, daemon: 'far' }, other: neighbour(earlier), volumes }, '/other'],
  ['another clone replaced our containers', { own: saw('monday'), ...theirs, volumes }, 'free'],
  ['we replaced the containers of its owner', { other: neighbour(saw('monday')), ...ours, volumes }, '/other'],
  ['another clone made the volume again', { own: saw('sunday'), ...theirs, volumes }, '/other'],
  ['another clone added a container to ours', { own: claim(), ...mixed }, 'free'],
  ['two clones without a record share it', mixed, '/other'],
])('the owner of a project, when %s', ([, { own, other, ...live }, expected]) => {
  const facts = { name: 'shop', record: record({ project: own }), neighbours: other ? [other] : [], daemon: DAEMON }
  const owner = otherOwner({ ...facts, live: { containers: [], volumes: [], origins: {}, ...live } })
  expect(owner?.folder ?? owner?.neighbour.record.dir ?? 'free').toBe(expected)
})

const kept = record({ keptName: 'old', project: claim({ name: 'old' }) })
const recorded = record({ project: claim({ name: 'before' }) })

// biome-ignore format: one row a line
test.for([
  ['Compose names it', { modelName: 'shop' }, 'shop'],
  ['the user sets a name', { setName: 'mine', modelName: 'mine', record: recorded }, 'mine'],
  ['the Compose file has a new name', { modelName: 'new', record: recorded }, 'new'],
  ['the env file is gone', { likelyName: 'shop', record: recorded }, 'before'],
  ['the env file is yet to be made', { likelyName: 'shop' }, 'shop'],
  ['nothing tells', {}, undefined],
  ['the folder was renamed', { modelName: 'shop', record: kept }, 'old'],
  ['the override file holds the kept name', { modelName: 'old', record: kept }, 'old'],
  ['a renamed folder does not load', { likelyName: 'shop', record: kept }, 'old'],
  ["the user sets the renamed folder's name", { setName: 'shop', modelName: 'shop', record: kept }, 'shop'],
  ['the Compose file names a renamed folder', { modelName: 'new', record: kept }, 'new'],
])("the project's name, when %s", ([, facts, name]) => {
  expect(projectName({ dir: '/shop', record: record(), ...facts })).toBe(name)
})

// biome-ignore format: one row a line
withoutEngine.for([
  ["it had the folder's name", ['shop'], 'shop'],
  ['it had a name of its own', ['mine'], undefined],
  ["it last ran under another name, and has data under the folder's", ['mine', 'shop'], 'shop'],
  ['the folder now matches the name that the user set', ['moved', 'shop'], undefined],
])('the name that a renamed folder keeps, when %s', async ([, names, expected], { sandbox }) => {
  vi.stubEnv('SITECTL_DATA_DIR', sandbox.state.data)
  const { dir } = sandbox.site({ 'compose.yaml': '' }, 'shop')
  const [project, ...earlierProjects] = names.map((name) => claim({ name }))
  recordOwnership(record({}, dir), { folderId: folderIdOf(dir), project, earlierProjects })
  renameSync(dir, `${sandbox.root}/moved`)
  const found = await findRecord(`${sandbox.root}/moved`, async () => undefined)
  expect([found.former.dir, found.record.keptName]).toEqual([dir, expected])
})

withoutEngine("adopting a gone checkout keeps what a clean left in this one's care", async ({ sandbox }) => {
  vi.stubEnv('SITECTL_DATA_DIR', sandbox.state.data)
  const { dir } = sandbox.site({ 'compose.yaml': '' }, 'shop')
  const held = { earlierProjects: [claim({ daemon: 'far' })], secrets: ['password'], credentials: { '.env': 'edited' } }
  recordOwnership(record(held, dir), { folderId: folderIdOf(dir) })
  recordOwnership(record({}, `${sandbox.root}/gone/shop`), { project: claim() })
  const found = await findRecord(dir, async () => ({ name: 'shop', services: {} }), true)
  expect(found.record).toMatchObject({ ...held, project: claim() })
})
