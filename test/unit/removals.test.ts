import { expect, test } from 'vitest'
import { orphanSteps, reattachSteps } from '../../src/reconcile/plan/preparation.js'
import { chooseRemovals } from '../../src/reconcile/teardown/choose.js'
import { container, volume } from './observations.js'
import {
  ANONYMOUS,
  anonymousStore,
  claim,
  DAEMON,
  folderStore,
  gone,
  mounting,
  named,
  neighbour,
  OLDER_ANONYMOUS,
  PGDATA,
  projectVolume,
  record,
  store,
} from './site-data.js'

const MODEL = { name: 'shop', services: {}, volumes: { data: { name: 'shop_data' } } }

/** A site with one volume and the file `pw` that opens it. `also` has one more store, and `file` changes `pw`. */
function inventory({
  data,
  also,
  alsoVolume,
  file,
  project = claim(),
  neighbours = [],
  folderContents,
  live,
  ...rest
}) {
  const stores = [store(data), ...(also ? [also] : [])]
  const volumes = [projectVolume(), ...(alsoVolume ? [alsoVolume] : [])]
  return {
    name: 'shop',
    model: MODEL,
    outline: 'model' in rest ? rest.model : MODEL,
    stored: { record: record({ project }) },
    live: { containers: [], otherContainers: [], volumes, ...live },
    survey: { daemon: DAEMON, neighbours, stores },
    artifacts: [{ artifact: { path: 'pw' }, realPath: 'pw', opensData: true, tracked: [], ...file }],
    folderContents: folderContents ?? { pg: ['pg'] },
    ...rest,
  }
}

const short = (name) => (name === ANONYMOUS ? 'anon' : name)
const anonymous = (service) => ({ also: anonymousStore(service, '/x'), alsoVolume: volume(ANONYMOUS) })
const dependencies = {
  alsoVolume: volume(ANONYMOUS),
  live: { containers: [mounting('web', named(ANONYMOUS, '/vendor'))] },
}
const external = {
  data: { external: true },
  model: { ...MODEL, volumes: { data: { name: 'shop_data', external: true } } },
}
const unused = { also: store({ source: 'shop_x', inUse: false }), alsoVolume: projectVolume('x') }
const earlier = {
  also: store({ source: 'old_x', project: 'old', inUse: false }),
  alsoVolume: volume('old_x', { project: 'old' }),
}
const usesIt = claim({ name: 'other' })
const heldBy = (project) => ({ live: { otherContainers: [mounting('x', named('shop_data'), { project })] } })
const listed = { also: folderStore('pg', { declared: true }) }
const usesFolder = neighbour(undefined, { record: record({ folders: [folderStore('/shop/pg')] }, '/other') })

// biome-ignore format: one row a line
test.for([
  ['clean', 'a volume and its secret', {}, 'shop_data pw', ''],
  ['clean', 'a volume that is no init volume', { data: { declared: false, database: false } }, 'shop_data pw', ''],
  ['clean', 'anonymous data', anonymous('web'), 'shop_data anon pw', ''],
  ['clean', 'a dependency folder', dependencies, 'shop_data anon pw', ''],
  ['clean', "an unrelated project's volume", { alsoVolume: volume('x', { project: 'x' }) }, 'shop_data pw', ''],
  ['clean', 'an external volume', external, '', 'shop_data:external pw:opens-data'],
  ['clean', 'a volume of another branch', unused, 'shop_data', 'shop_x:unused pw:opens-data'],
  ['clean', 'data under an earlier name', earlier, 'shop_data', 'old_x:other-project pw:opens-data'],
  ['clean', 'the same name on another daemon', { also: store({ state: 'elsewhere' }) }, 'shop_data', 'shop_data:other-daemon pw:opens-data'],
  ['clean', 'a volume that another site uses', { neighbours: [neighbour(usesIt)] }, '', 'shop_data:other-site pw:opens-data'],
  ['clean', 'one whose other site has moved out of sight', { neighbours: [gone(usesIt)] }, '', 'shop_data:other-site pw:opens-data'],
  ['clean', 'one whose other site was cleaned', { neighbours: [neighbour({ ...usesIt, cleaned: true })] }, 'shop_data pw', ''],
  ['clean', 'one that another project mounts', heldBy('other'), '', 'shop_data:other-container pw:opens-data'],
  ['clean', 'a shared cache', { ...heldBy('other'), data: { declared: false, database: false } }, 'pw', 'shop_data:other-container'],
  ['clean', 'no model', { model: undefined }, 'shop_data pw', ''],
  ['clean', 'no model and no record', { model: undefined, project: null }, '', 'shop_data:maybe-external pw:opens-data'],
  ['clean', 'a listed folder', listed, 'shop_data pg pw', ''],
  ['clean', 'an inferred folder', { also: folderStore('pg') }, 'shop_data', 'pg:undeclared-folder pw:opens-data'],
  ['clean', 'an empty inferred folder', { also: folderStore('pg', { state: 'absent' }) }, 'shop_data pw', ''],
  ['clean', 'a listed folder that leads outside', { ...listed, folderContents: {} }, 'shop_data', 'pg:outside pw:opens-data'],
  ['clean', 'a listed folder that another site uses', { ...listed, neighbours: [usesFolder] }, 'shop_data', 'pg:other-site pw:opens-data'],
  ['clean', 'a tracked artifact', { file: { tracked: ['pw'] } }, 'shop_data', 'pw:tracked'],
  ['clean', 'an edited copy', { file: { edited: true } }, 'shop_data', 'pw:edited'],
  ['clean', "a folder in a file's place", { file: { misplaced: true } }, 'shop_data', 'pw:misplaced'],
  ['clean', 'an artifact that opens nothing', { ...external, file: { opensData: false } }, 'pw', 'shop_data:external'],
  ['reset', 'an init volume and its secret', {}, 'shop_data pw', ''],
  ['reset', 'a volume that is no init volume', { data: { declared: false, database: false } }, 'pw', 'shop_data:not-init'],
  ['reset', "the same, if it is a database's", { data: { declared: false } }, '', 'shop_data:not-init pw:opens-data'],
  ['reset', 'anonymous uploads', anonymous('web'), 'shop_data pw', 'anon:not-init'],
  ['reset', "a database's anonymous volume", anonymous('db'), 'shop_data anon pw', ''],
  ['reset', 'a dependency folder', dependencies, 'shop_data anon pw', ''],
  ['reset', 'an external volume', external, '', 'shop_data:external pw:opens-data'],
  ['reset', 'a listed folder', listed, 'shop_data pg pw', ''],
  ['reset', 'an inferred folder', { also: folderStore('pg') }, 'shop_data', 'pg:undeclared-folder pw:opens-data'],
])('%s with %s', ([mode, , facts, goes, stays]) => {
  const { volumes, folders, artifacts, kept } = chooseRemovals(inventory(facts), mode)
  const removed = [...volumes.map(({ name }) => short(name)), ...folders, ...artifacts.map(({ realPath }) => realPath)]
  const left = kept.map(({ target, reason }) => `${short(target)}:${reason.kind}`)
  expect([removed.join(' '), left.join(' ')]).toEqual([goes, stays])
})

test('nothing goes while a container that Compose did not start holds a volume', () => {
  expect(() => chooseRemovals(inventory(heldBy(undefined)), 'clean')).toThrow(/shop_data is in use by .* shop-x-1/)
})

function siteFacts({ settings = {}, services = {}, provisional = false, containers = [], volumes = [], project }) {
  const files = { loaded: ['/shop/compose.yaml'] }
  return {
    identity: { name: 'shop', provisional, project: { settings, files }, loaded: { model: { services } } },
    stored: { record: record({ project }) },
    live: { containers, volumes },
  }
}

const withData = mounting('old', named(ANONYMOUS, '/x'))
const ignoring = { settings: { COMPOSE_IGNORE_ORPHANS: 'true' } }
const fromOtherFiles = [container('old').id]

// biome-ignore format: one row a line
test.for([
  ['holds nothing', container('old'), {}, ['remove']],
  ['has a named volume', mounting('old', named('shop_data')), {}, ['remove']],
  ['has only a dependency folder', mounting('old', named(OLDER_ANONYMOUS, '/vendor')), {}, ['remove']],
  ['holds anonymous data', withData, {}, ['keep']],
  ['holds anonymous data and has stopped', { ...withData, state: 'exited' }, {}, []],
  ['holds data and a name that is needed', withData, { services: { new: { container_name: withData.name } } }, ['remove', 'placeholders']],
  ['is from another Compose file', container('old'), { fromOtherFiles }, []],
  ['is a one-off container', container('old', { role: 'one-off', state: 'exited' }), {}, []],
  ['is under COMPOSE_IGNORE_ORPHANS', container('old'), ignoring, []],
  ['holds data, with --remove-orphans', withData, { typed: true }, ['remove']],
  ['is from another file, with --remove-orphans', container('old'), { fromOtherFiles, typed: true }, ['remove']],
  ['holds data, under COMPOSE_REMOVE_ORPHANS', withData, { settings: { COMPOSE_REMOVE_ORPHANS: '1' } }, ['remove']],
])('an orphan that %s', ([, orphan, { typed = false, fromOtherFiles = [], ...facts }, expected]) => {
  const survey = { strays: [orphan], fromOtherFiles, stores: [store(), anonymousStore('old', '/x')] }
  const steps = orphanSteps(siteFacts(facts), survey, typed)
  const fates = steps.flatMap((step) => ['keep', 'remove', 'placeholders'].filter((fate) => step[fate].length > 0))
  expect(fates).toEqual(expected)
})

const detached = (fields) => anonymousStore('db', PGDATA, { inUse: false, ...fields })
const second = { stores: [detached({ mount: { service: 'db', replica: 2, path: PGDATA } })] }
const hadVolume = { project: claim({ stores: [store({ createdAt: 'monday' })] }) }

// biome-ignore format: one row a line
test.for([
  ['after a down', {}, ['shop-db-1']],
  ['after a down, beside a named volume', { ...hadVolume, volumes: [projectVolume()] }, ['shop-db-1']],
  ['where the Compose file lists the path', { services: { db: { volumes: [named(undefined)] } } }, ['shop-db-1']],
  ['only the latest of two', { stores: [detached(), detached({ source: OLDER_ANONYMOUS })] }, ['shop-db-1']],
  ['for a second replica', { ...second, services: { db: { scale: 2 } } }, ['shop-db-2']],
  ['not for a replica that is no longer wanted', second, []],
  ['where its container has inherited a named volume', { containers: [mounting('db', named('branch'))], asked: [PGDATA] }, ['shop-db-1']],
  ['where the image is yet to be pulled', { containers: [container('db')] }, ['shop-db-1']],
  ["not where the container's image has no such volume", { containers: [container('db')], asked: ['/other'] }, []],
  ['not where another has taken its place', { stores: [anonymousStore('db', PGDATA, { source: OLDER_ANONYMOUS }), detached()] }, []],
  ['not on a branch without the service', { services: { web: {} } }, []],
  ['not where a named volume has taken the path', { services: { db: { volumes: [named('data')] } } }, []],
  ['not where a tmpfs has', { services: { db: { tmpfs: [`${PGDATA}:size=1g`] } } }, []],
  ['not once it is deleted', { stores: [detached({ state: 'absent' })] }, []],
  ['not from another daemon', { stores: [detached({ state: 'elsewhere' })] }, []],
  ['not from an earlier name', { stores: [detached({ project: 'old' })] }, []],
  ["not before the project's name is certain", { provisional: true }, []],
])('an anonymous volume is mounted again: %s', ([, { stores = [detached()], services = { db: {} }, asked, ...facts }, names]) => {
  const imageVolumes = new Map(asked && [['db', asked]])
  const placeholders = reattachSteps(siteFacts(facts), { stores, imageVolumes }, { services }).flatMap((step) => step.placeholders)
  expect(placeholders).toMatchObject(names.map((name) => ({ name, mounts: [named(ANONYMOUS)] })))
})
