// Snapshots of real PostgreSQL and MariaDB servers, on the images from test/support/make-databases.
import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ordinaryUser } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { startSshd } from '../support/sshd.js'
import { after, databaseSite, idle, PGDATA, probe, SECRET, script } from '../support/stacks.js'
import { until } from '../support/terminal.js'

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'sitectl-databases')
const PASSWORD = '$(cat /run/secrets/password)'

// Like the official images, both take the password only when their data folder is empty.
const POSTGRES = {
  start: `export PGDATA=${PGDATA}
test -e $PGDATA/PG_VERSION || {
  initdb --no-sync --auth=scram-sha-256 --pwfile=/run/secrets/password --wal-segsize=1 --no-locale
  echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
}
exec postgres -c listen_addresses='*'`,
  settings: { user: '999', stop_signal: 'SIGINT', volumes: [`data:${PGDATA}`] },
  client: `PGPASSWORD=${PASSWORD} psql -h db -U db -qAt -v ON_ERROR_STOP=1 postgres`,
}
const MARIADB = {
  start: `options='--user=db --datadir=/var/lib/mysql --socket=/tmp/socket --skip-name-resolve --innodb-log-file-size=4M'
touch /tmp/first.sql
test -e /var/lib/mysql/mysql || {
  chown db:db /var/lib/mysql; chmod 700 /var/lib/mysql
  mariadb-install-db $options --skip-test-db
  echo "CREATE DATABASE site;
    GRANT ALL ON site.* TO site IDENTIFIED BY '${PASSWORD}';" >/tmp/first.sql
}
exec mariadbd $options --init-file=/tmp/first.sql`,
  settings: { volumes: ['./mysql:/var/lib/mysql'] },
  fields: { data_folders: ['mysql'] },
  client: `MYSQL_PWD=${PASSWORD} mariadb -h db -u site --skip-ssl --skip-column-names --unbuffered site`,
}

const literal = (text) => text.replaceAll('$', () => '$$')

async function importImage(sandbox, name, skip) {
  const tarball = join(CACHE, `${name}.tar.gz`)
  skip(!existsSync(tarball) && process.env.CI !== 'true', 'run test/support/make-databases first')
  const image = `${sandbox.name}-${name.replace(/-(?=\d)/, ':')}`
  await sandbox.docker('import', '--change', 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin', tarball, image)
  return image
}

/** A database, and a client that mounts no store and so runs on through a save. */
function siteWith(sandbox, { start, settings, fields, client }, image) {
  delete sandbox.env.SITECTL_SNAPSHOTS
  const shared = { image, secrets: ['password'] }
  const ready = probe(literal(`echo 'SELECT 1' | ${client}`), { start_period: '2m' })
  const services = {
    db: script(literal(`set -e\n${start}`), { ...shared, ...settings, ...ready, stop_grace_period: '2m' }),
    client: idle({ ...shared, ...after('db', 'service_healthy') }),
  }
  const site = sandbox.site(databaseSite(fields, services))
  return { site, sql: (statement) => site.exec('client', `echo "${statement}" | ${client}`) }
}

/** Commits numbered rows without a pause, and connects again when the database has gone. */
function startLoad(site, { client }) {
  const commit = 'BEGIN; INSERT INTO notes VALUES (&); UPDATE total SET n = n + 1; COMMIT; SELECT &;'
  const batch = `seq $((i + 1)) $((i + 200)) | sed 's/.*/${commit}/' | ${client}`
  const loop = `i=0; until test -e /tmp/enough; do ${batch} || sleep 0.2; i=$((i + 200)); done`
  const load = site.spawn('docker', ['compose', 'exec', '-T', 'client', 'sh', '-c', loop])
  let printed = ''
  load.stdout.on('data', (chunk) => {
    printed += chunk
  })
  return {
    acknowledged: () => printed.split('\n').slice(0, -1).map(Number),
    stop: () => Promise.all([site.exec('client', 'touch /tmp/enough'), load]),
  }
}

async function expectRestoreOfSaveUnderLoad({ site, sql }, database, options) {
  await sql('CREATE TABLE notes (id int PRIMARY KEY); CREATE TABLE total (n int); INSERT INTO total VALUES (0);')
  const { acknowledged, stop } = startLoad(site, database)
  await until(() => acknowledged().length > 50)
  const before = acknowledged()
  await site.ok('snapshot save busy', options)
  const atEnd = acknowledged().length
  await until(() => acknowledged().length > atEnd + 50)
  await stop()

  await site.ok('snapshot restore busy --yes', options)
  const rows = (await sql('SELECT id FROM notes ORDER BY id')).split('\n').map(Number)
  const kept = new Set(rows)
  expect(rows.at(-1)).toBeGreaterThanOrEqual(before.at(-1))
  expect(rows.at(-1)).toBeLessThan(acknowledged().at(-1))
  expect(acknowledged().filter((id) => id <= rows.at(-1) && !kept.has(id))).toEqual([])
  expect(Number(await sql('SELECT n FROM total'))).toBe(rows.length)
  return rows
}

test('PostgreSQL under load comes back whole through ssh://, and a new major version is undone', async ({
  sandbox,
  skip,
}) => {
  const [old, next] = await Promise.all(['postgres-16', 'postgres-17'].map((name) => importImage(sandbox, name, skip)))
  await startSshd(sandbox, skip)
  const { site, sql } = siteWith(sandbox, POSTGRES, old)
  await site.up()
  const rows = await expectRestoreOfSaveUnderLoad({ site, sql }, POSTGRES, { env: { DOCKER_HOST: 'ssh://daemon' } })
  const password = site.read(SECRET.path)
  const version = () => sql("SELECT current_setting('server_version_num')::int / 10000")

  // The new server refuses the old files, so it gets a try on empty data, with a new password.
  await site.ok(`image set --image db=${next}`)
  const refused = await site.failure('compose up')
  expect(refused.stderr).toContain('database files are incompatible with server')
  expect(refused.stderr).toContain('sitectl undo')
  await site.ok('compose reconcile --reset-init --yes')
  expect([await version(), site.read(SECRET.path) === password]).toEqual(['17', false])

  const { stdout } = await site.ok('undo --yes')
  expect([stdout, await site.compose('ps -q')]).toEqual([expect.stringContaining(`image set --image db=${old}`), ''])
  await site.ok(`image set --image db=${old}`)
  await site.up()
  expect([await version(), await sql('SELECT count(*) FROM notes')]).toEqual(['16', String(rows.length)])
})

test('MariaDB under load comes back whole, for a user who may not read its folder', async ({ sandbox, skip }) => {
  const { site, sql } = siteWith(sandbox, MARIADB, await importImage(sandbox, 'mariadb', skip))
  const { options } = await ordinaryUser(sandbox)
  sandbox.onEnd(async () => {
    await site.compose('kill')
    await sandbox.docker('run', '--rm', '-v', `${site.dir}:/site`, 'busybox', 'rm', '-rf', '/site/mysql')
  })
  await site.up(options)
  const { uid, mode } = statSync(site.path('mysql'))
  const rows = await expectRestoreOfSaveUnderLoad({ site, sql }, MARIADB, options)

  await site.ok('compose clean --yes', options)
  expect([site.has(SECRET.path), site.has('mysql/ibdata1')]).toEqual([false, false])
  await site.ok('undo', options)
  expect(await sql('SELECT count(*) FROM notes')).toBe(String(rows.length))
  expect(await sql('CHECK TABLE notes EXTENDED')).toMatch(/status\tOK$/)
  expect(statSync(site.path('mysql'))).toMatchObject({ uid, mode })
})
