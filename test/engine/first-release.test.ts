import { createHash } from 'node:crypto'
import { readFileSync, renameSync, statSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, dockerfile, lockingSite, PGDATA, readRow, SECRET } from '../support/stacks.js'

/** What 0.1.0 wrote for a site like the one below. */
const SAMPLE = JSON.parse(readFileSync(new URL('../stored/record-1-running.json', import.meta.url), 'utf8'))
const FIELDS = {
  init_artifacts: [SECRET, { path: '.env', copy_from: '.env.example' }],
  docker_compose_init: ['touch init-ran'],
}

test('a running site of the first release opens whole', async ({ sandbox }) => {
  const site = sandbox.site({
    ...lockingSite('data', FIELDS, { web: built() }),
    'app/Dockerfile': dockerfile(),
    '.env.example': 'MODE=dev\n',
    '.env': 'MODE=dev\n',
    [SECRET.path]: 'first-release',
  })
  await site.compose('up -d')
  await site.exec('db', `echo precious > ${PGDATA}/row`)
  const records = sandbox.site({}, 'data/checkouts')
  const stored = await recordOfFirstRelease(sandbox, site)
  const store = () => records.write({ [`${digest(site.dir)}.json`]: JSON.stringify(stored) })
  const onlyRecord = () => records.files().map((name) => JSON.parse(records.read(name)))
  store()

  site.remove(SECRET.path)
  expect([(await site.failure('compose up')).code, site.has(SECRET.path)]).toEqual(['SecretLost', false])
  site.write({ [SECRET.path]: 'first-release' })

  expect((await site.up()).kinds).toEqual(['up'])
  const { claimedAt, ...project } = stored.project
  expect(onlyRecord()).toMatchObject([{ ...stored, project, inline: {} }])

  // The folder may also be renamed before today's sitectl has ever run in it.
  store()
  renameSync(site.dir, `${site.dir}-renamed`)
  const renamed = sandbox.site({}, `${sandbox.name}-renamed`)
  await renamed.up()
  expect([await readRow(renamed), renamed.has('init-ran')]).toEqual(['precious', false])
  expect(await sandbox.list('volume')).toEqual([`${sandbox.name}_data`])
  expect(onlyRecord()).toMatchObject([{ dir: renamed.dir, project, secrets: [SECRET.path], later: 'kept' }])
})

/** The sample with this site's values, worked out as 0.1.0 did, and with keys from some later release. */
async function recordOfFirstRelease(sandbox, site) {
  const { name } = sandbox
  const { dev, ino, birthtimeNs } = statSync(site.dir, { bigint: true })
  const { build } = JSON.parse(await site.compose('config --format json')).services.web
  const daemon = await sandbox.docker('info', '--format', '{{.ID}}')
  const id = await sandbox.docker('image', 'inspect', '--format', '{{.Id}}', `${name}-web`)
  return {
    ...SAMPLE,
    dir: site.dir,
    folderId: `${dev} ${ino} ${birthtimeNs}`,
    project: { ...SAMPLE.project, name, daemon, initVolumes: [`${name}_data`], later: 'kept' },
    images: { web: { id, recipe: digest(JSON.stringify([build, dockerfile()])) } },
    later: 'kept',
  }
}

function digest(text) {
  return createHash('sha256').update(text).digest('hex').slice(0, 32)
}
