import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { holdingsAfterClean, holdingsOf } from '../../src/site/data/claims.js'
import { guardedData, lostCredentials } from '../../src/site/data/credentials.js'
import { databaseMounts } from '../../src/site/data/databases.js'
import { findStoreConflict } from '../../src/site/data/sharing.js'
import { listFolderStores, listVolumeStores } from '../../src/site/data/stores.js'
import { surveyData } from '../../src/site/data/survey.js'
import { volumesOf } from '../../src/site/identity/neighbours.js'
import { claimsOf } from '../../src/state/record.js'
import { offlineTest } from '../support/sandbox.js'
import { container, volume } from './observations.js'
import {
  ANONYMOUS,
  anonymousStore,
  bound,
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

// biome-ignore format: one row a line
test.for([
  ['a volume at a data path, whatever the image', 'store', {}, [named('v')], ['v']],
  ['a folder at a data path', 'store', {}, [bound('/f', '/var/lib/mysql')], ['/f']],
  ['the path in PGDATA', 'store', { environment: { PGDATA: '/pg/16' } }, [bound('/f', '/pg')], ['/f']],
  ['not its logs or dumps beside the data', 'db', {}, [named('v'), named('l', '/logs'), bound('/d', '/dumps')], ['v']],
  ['any volume of a service called db', 'db', {}, [named('v', '/srv')], ['v']],
  ['/data of a known image', 'graph', { image: 'docker.io/library/neo4j:5' }, [bound('/f', '/data')], ['/f']],
  ['not its settings', 'db', {}, [bound('/f', '/etc/mysql/conf.d')], []],
  ['not its socket', 'db', {}, [named('v', '/var/run/postgresql')], []],
  ['not a tmpfs', 'db', {}, [{ type: 'tmpfs', target: PGDATA }], []],
  ['not what a backup job only reads', 'backup', {}, [named('v', PGDATA, { read_only: true })], []],
  ["not a client's dumps", 'dump', { image: 'postgres', depends_on: { db: {} } }, [named('v', '/dumps')], []],
  ['not a path that only begins alike', 'web', {}, [named('v', '/var/lib/mysql-files')], []],
  ['not an image that only begins alike', 'web', { image: 'mongo-express' }, [named('v', '/data')], []],
])("a database's data: %s", ([, name, service, volumes, expected]) => {
  expect(databaseMounts(name, { ...service, volumes }, volumes).map(({ source }) => source)).toEqual(expected)
})

const model = (service, mount, data = { name: 'shop_data' }) => ({
  model: { name: 'shop', services: { [service]: { volumes: [mount] } }, volumes: { data } },
})
const [db, web] = [model('db', named('data')), model('web', named('data', '/uploads'))]
const exists = { volumes: [projectVolume()] }
const noInit = { definition: { init_volumes: [] } }
const had = (fields) => ({ record: record({ project: claim(fields) }) })
const hadDatabase = (each) => had({ initVolumes: [], stores: [each] })
const runs = (service, path, fields) => ({
  containers: [mounting(service, named(ANONYMOUS, path), fields)],
  volumes: [volume(ANONYMOUS)],
})
const SITE = {
  dir: '/shop',
  name: 'shop',
  definition: {},
  record: record(),
  containers: [],
  volumes: [],
  daemon: DAEMON,
}
const { kind, name, source, mount, database } = anonymousStore('db', PGDATA)
const remembered = { ...hadDatabase({ kind, name, source, mount, database }), volumes: [volume(ANONYMOUS)] }

// A store "guards" when the site's credentials have to outlive it.
// biome-ignore format: one row a line
test.for([
  ['a volume that is yet to be made', db, ['data absent']],
  ['every mounted volume is an init volume by default', { ...web, ...exists }, ['data present guards']],
  ['a volume that is no init volume', { ...web, ...exists, ...noInit }, ['data present']],
  ["a database's volume that is no init volume", { ...db, ...exists, ...noInit }, ['data present guards']],
  ["a database's volume that today only another service mounts", { ...web, ...exists, ...noInit, ...hadDatabase(store()) }, ['data present guards']],
  ['an external volume', { ...model('db', named('data'), { name: 'x', external: true }), volumes: [volume('x')] }, ['data present external guards']],
  ['a volume of another branch, without a record', exists, ['data present guards']],
  ["another project's volume", { volumes: [volume('x_data', { project: 'x', key: 'data' })] }, []],
  ['a volume under an earlier name', { ...had({ name: 'old', initVolumes: ['old_data'] }), volumes: [volume('old_data')] }, ['old_data present guards']],
  ['a volume that has been deleted', had({}), ['shop_data absent']],
  ['a volume on another daemon', { ...db, ...had({ daemon: 'far' }) }, ['data absent', 'shop_data elsewhere guards']],
  ['a volume in another data root', had({ daemonRoot: '/rootless' }), ['shop_data elsewhere guards']],
  ["a database's anonymous volume", runs('db', PGDATA), [`db:${PGDATA} present guards`]],
  ['the same after a down', remembered, [`db:${PGDATA} present guards`]],
  ['anonymous uploads', runs('web', '/uploads'), ['web:/uploads present']],
  ['those of a second replica', runs('web', '/uploads', { replica: 2 }), ['web-2:/uploads present']],
  ['those of a one-off container', runs('web', '/uploads', { role: 'one-off' }), []],
  ['node_modules', runs('web', '/app/node_modules'), []],
  ['vendor', runs('web', '/app/vendor'), []],
  ['.venv', runs('web', '/app/.venv'), []],
])('volume stores: %s', ([, facts, expected]) => {
  const line = (each) => [each.name, each.state, each.external && 'external', guardedData([each]).length > 0 && 'guards']
  expect(listVolumeStores({ ...SITE, ...facts }).map((each) => line(each).filter(Boolean).join(' '))).toEqual(expected)
})

// biome-ignore format: one row a line
test.for([
  ["a database's folder", model('db', bound('/shop/pgdata')), ['pgdata database inUse']],
  ['one outside the checkout', model('db', bound('/srv/pg')), ['/srv/pg database inUse']],
  ['a listed folder', { definition: { data_folders: ['./uploads/'] } }, ['uploads declared inUse']],
  ['one that is both', { ...model('db', bound('/shop/pg/')), definition: { data_folders: ['pg'] } }, ['pg database declared inUse']],
  ['one of another branch', { record: record({ folders: [folderStore('pgdata')] }) }, ['pgdata database']],
  ['not the mounted sources', model('web', bound('/shop/src', '/app')), []],
  ['not the checkout', model('db', bound('/shop')), []],
  ['not a folder that holds the checkout', model('db', bound('/')), []],
  ['not a path whose variable is unknown', model('db', bound('/shop/$DATA')), []],
])('folder stores: %s', ([, facts, expected]) => {
  const line = (each) => [each.source, ...['database', 'declared', 'inUse'].filter((role) => each[role])].join(' ')
  expect(listFolderStores({ ...SITE, ...facts }).map(line)).toEqual(expected)
})

offlineTest('a folder with tracked files is no store, also behind a symlink', async ({ sandbox }) => {
  const site = sandbox.site({ 'src/app.js': '', 'empty/.gitkeep': '', 'uploads/.gitkeep': '' })
  await site.git('init')
  await site.git('add .')
  site.write({ 'uploads/photo': '' })
  symlinkSync('src', site.path('link'))
  const facts = {
    identity: { project: site, name: sandbox.name },
    stored: { record: record({}, site.dir) },
    live: SITE,
  }
  const definition = { data_folders: ['src', 'link', 'empty', 'uploads'] }
  const { stores } = await surveyData(facts, definition, { info: async () => DAEMON })
  expect(stores.map((each) => `${each.source} ${each.state}`)).toEqual(['empty absent', 'uploads present'])
})

const fixed = (project, fields) => ({
  stores: [store({ source: 'fixed', ...fields })],
  volumes: [volume('fixed', { project })],
})
const usesFixed = claim({ name: 'other', initVolumes: ['fixed'] })
const stranger = { name: 'stranger', project: 'other', workingDir: '/other' }
const beside = (each, fields, service = 'db') => ({ bystanders: [mounting(service, each, { ...stranger, ...fields })] })
const inFolder = (path, fields) => ({ stores: [folderStore(path, fields)] })
const hasFolder = (path) => [neighbour(undefined, { record: record({ folders: [folderStore(path)] }, '/other') })]

// biome-ignore format: one row a line
test.for([
  ['another checkout made the volume', { ...fixed('other'), neighbours: [neighbour(usesFixed)] }, '/other'],
  ['a checkout that is gone made it', { ...fixed('other'), neighbours: [gone(usesFixed)] }, '/other'],
  ['another checkout is about to make it', { ...fixed('other', { state: 'absent' }), neighbours: [neighbour(usesFixed, { busy: true })] }, '/other'],
  ['another checkout had it, and it is deleted', { ...fixed('other', { state: 'absent' }), neighbours: [neighbour(usesFixed)] }, 'none'],
  ['another checkout has it on another daemon', { ...fixed('other'), neighbours: [neighbour({ ...usesFixed, daemon: 'far' })] }, 'none'],
  ['we made it, and another only names it', { ...fixed('shop'), neighbours: [neighbour(usesFixed)] }, 'none'],
  ['we made it under an earlier name', { ...fixed('old'), ...had({ name: 'old' }), neighbours: [neighbour(usesFixed)] }, 'none'],
  ['it is a shared cache', { ...fixed('other', { database: false }), neighbours: [neighbour(usesFixed)] }, 'none'],
  ['another database runs on our volume', { ...fixed('shop'), ...beside(named('fixed')) }, 'stranger'],
  ['another database is paused on it', { ...fixed('shop'), ...beside(named('fixed'), { state: 'paused' }) }, 'stranger'],
  ['another database has stopped on it', { ...fixed('shop'), ...beside(named('fixed'), { state: 'exited' }) }, 'none'],
  ['another database has stopped on its own volume', { ...fixed('other'), ...beside(named('fixed'), { state: 'exited' }) }, 'stranger'],
  ['another database runs on an external one', { ...fixed(undefined, { external: true }), ...beside(named('fixed')) }, 'stranger'],
  ['a backup job reads it', { ...fixed('shop'), ...beside(named('fixed', PGDATA, { read_only: true }), {}, 'backup') }, 'none'],
  ['another database runs on our folder', { ...inFolder('pg'), ...beside(bound('/shop/pg')) }, 'stranger'],
  ['the same on Docker Desktop', { ...inFolder('pg'), ...beside(bound('/host_mnt/shop/pg')) }, 'stranger'],
  ['another database runs on its own folder', { ...inFolder('pg'), ...beside(bound('/other/pg')) }, 'none'],
  ['ours still runs from before a move', { ...inFolder('pg'), ...beside(bound('/other/pg')), goneFolders: ['/other'] }, 'stranger'],
  ["the folder is another checkout's", { ...inFolder('/other/pg'), neighbours: hasFolder('pg') }, '/other'],
  ['another checkout only names our folder', { ...inFolder('pg'), neighbours: hasFolder('/shop/pg') }, 'none'],
])("the conflict over a database's store, when %s", ([, facts, expected]) => {
  const conflict = findStoreConflict({ ...SITE, neighbours: [], bystanders: [], goneFolders: [], ...facts })
  expect(conflict?.container?.name ?? conflict?.neighbour.record.dir ?? 'none').toBe(expected)
})

const secret = { path: 'file', generated: true }
const copied = { path: 'file', generated: false, remade: 'example' }
const ranWith = (fingerprint) => ({ project: claim(), credentials: { file: fingerprint } })

// biome-ignore format: one row a line
test.for([
  ['a secret that is there', { ...secret, fingerprint: 'any' }, { project: claim(), secrets: ['file'] }, false],
  ['a secret that the site has run with', secret, { project: claim(), secrets: ['file'] }, true],
  ['the same after a clean that left a folder', secret, { folders: [folderStore('pg')], secrets: ['file'] }, true],
  ['a secret that the definition has just gained', secret, { project: claim() }, false],
  ['a secret without a record', secret, {}, true],
  ['a secret of a site that only a pass-through has started', secret, { project: claim(), credentialsUnknown: true }, true],
  ['an edited env file', copied, ranWith('edited'), true],
  ['an env file as it was copied', copied, ranWith('example'), false],
  ['an env file whose example is gone too', { ...copied, remade: undefined }, ranWith('example'), true],
  ['the env file of a fresh clone', copied, {}, false],
])('a lost credential: %s', ([, credential, fields, isLost]) => {
  expect(lostCredentials([credential], record(fields))).toEqual(isLost ? [credential] : [])
})

const old = { ...had({ name: 'old', initVolumes: ['old_data'] }) }
const oldStore = (state) => store({ source: 'old_data', project: 'old', inUse: false, state })
const replaced = (service) => [
  anonymousStore(service, '/x'),
  anonymousStore(service, '/x', { source: OLDER_ANONYMOUS, inUse: false }),
]
const far = { ...had({ daemon: 'far' }), stores: [store({ state: 'elsewhere' }), store()] }
const HOLDER = { ...SITE, neighbours: [], otherContainers: [], now: 20 }

function holdingLines(holdings) {
  const volumes = (each) => volumesOf(each).map((each) => each.slice(0, 9))
  return [
    ...claimsOf(holdings).map((each) => [`${each.name}@${each.daemon}`, ...volumes(each)].join(' ')),
    ...holdings.folders.map((each) => each.source),
  ]
}

// biome-ignore format: one row a line
test.for([
  ['a volume that is about to be made', { stores: [store({ state: 'absent' })] }, ['shop@here shop_data']],
  ['a volume of another branch', { stores: [store({ inUse: false })] }, ['shop@here shop_data']],
  ['not one that is deleted and unused', { stores: [store({ inUse: false, state: 'absent' })] }, ['shop@here']],
  ['data under an earlier name', { ...old, stores: [store(), oldStore('present')] }, ['shop@here shop_data', 'old@here old_data']],
  ['not an earlier name with nothing left', { ...old, stores: [oldStore('absent')] }, ['shop@here']],
  ['an earlier name that has containers', { ...old, stores: [], otherContainers: [container('db', { project: 'old' })] }, ['shop@here', 'old@here']],
  ['data on another daemon', far, ['shop@here shop_data', 'shop@far shop_data']],
  ["a database's replaced anonymous volume", { stores: replaced('db') }, ['shop@here aaaaaaaaa bbbbbbbbb']],
  ["not another service's", { stores: replaced('web') }, ['shop@here aaaaaaaaa']],
  ['a folder', inFolder('pg'), ['shop@here', 'pg']],
  ["not another site's database", { ...fixed('other'), neighbours: [neighbour(usesFixed)] }, ['shop@here']],
])('the record holds %s', ([, facts, expected]) => {
  expect(holdingLines(holdingsOf({ ...HOLDER, ...facts }))).toEqual(expected)
})

// biome-ignore format: one row a line
test.for([
  ['nothing, when all data went', { stores: [store(), folderStore('pg')] }, ['shop_data', 'pg'], []],
  ['nothing that was never made', { stores: [store({ state: 'absent' })] }, [], []],
  ['a volume that was kept', { stores: [store()] }, [], ['shop@here shop_data']],
  ['a folder that was kept', { stores: [store(), folderStore('pg')] }, ['shop_data'], ['pg']],
  ['data under an earlier name', { ...old, stores: [store(), oldStore('present')] }, ['shop_data'], ['old@here old_data']],
  ['a volume of the same name on another daemon', far, ['shop_data'], ['shop@far shop_data']],
])('after a clean the record holds %s', ([, facts, removed, expected]) => {
  expect(holdingLines(holdingsAfterClean({ ...HOLDER, ...facts }, removed))).toEqual(expected)
})
