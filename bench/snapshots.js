// Snapshots against the usual recipe, tar in a busybox container.
import { mkdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { flatStack } from './stacks.js'

const DATA = '/var/lib/postgresql/data'
const ROUNDS = 3
const SAVE = 'sitectl snapshot save bench'
const RESTORE = 'sitectl snapshot restore bench --yes --no-snapshot'

// With its indexes and its write-ahead log, this comes to about 1 GB.
const ROWS = `
CREATE TABLE orders AS SELECT n AS id, (random() * 50000)::int AS customer, now() - random() * interval '3 years' AS placed,
  round((random() * 500)::numeric, 2) AS total, md5(n::text) AS token, 'Order ' || n || repeat(' is on its way.', n % 12) AS note
FROM generate_series(1, ${Number(process.env.BENCH_ROWS ?? 3_500_000)}) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (customer, placed);
CHECKPOINT;`

const SMALL_FILES = `BEGIN {
  for (folder = 0; folder < 1000; folder++) {
    system("mkdir ${DATA}/" folder)
    for (file = 0; file < 100; file++) {
      path = "${DATA}/" folder "/" file ".json"
      for (line = int(rand() * 60); line >= 0; line--) printf "{\\"id\\": %d, \\"state\\": \\"published\\"}\\n", rand() * 1e6 > path
      close(path)
    }
  }
}`

export function benchmarkSnapshots(bench) {
  printHeading('Data', 'Work', 'sitectl', 'tar', 'Ratio', 'Peak memory', 'Size against tar', 'Site stopped')
  const database = postgresSite(bench)
  compare(bench, database, 'PostgreSQL')

  const files = startedSite(bench, 'files')
  files.run(['docker', 'compose', 'exec', '-T', 's0', 'awk', SMALL_FILES])
  compare(bench, files, '100,000 small files')
  files.remove()

  // Only the memory is of interest here, so there is one run and no baseline.
  database.run('docker compose stop')
  inBusybox(database, 'cd /data && for copy in 1 2 3 4 5 6 7 8 9; do mkdir .$copy && cp -a * .$copy; done')
  const label = `Ten copies of the first, ${megabytesIn(database)} MB`
  for (const [work, command] of Object.entries({ Save: SAVE, Restore: RESTORE })) {
    const startedAt = performance.now()
    const { megabytes } = footprint(bench, database, command)
    printRow(label, work, ms(performance.now() - startedAt), '', '', `${megabytes} MB`, '', '')
  }
}

function compare(bench, site, name) {
  const label = `${name}, ${megabytesIn(site)} MB`
  const saved = () => JSON.parse(site.run('sitectl snapshot list --json')).snapshots[0]
  const forget = () => saved() && site.run('sitectl snapshot delete bench')
  const stop = () => site.run('docker compose stop')
  const ratio = ([ours, theirs]) => [ms(ours), ms(theirs), `${(theirs / ours).toFixed(1)}x`]

  stop()
  const saves = race(ROUNDS, [() => site.run(SAVE), () => inBusybox(site, 'tar czf /out/a.tgz -C /data .')], forget)
  forget()
  site.run('sitectl compose up')
  const { megabytes } = footprint(bench, site, SAVE)
  const size = (saved().bytes / statSync(join(site.dir, 'out/a.tgz')).size).toFixed(2)
  printRow(label, 'Save', ...ratio(saves), `${megabytes} MB`, `${size}x`, ms(lastPause(site)))

  const byHand = () => {
    inBusybox(site, 'rm -rf /data/* && tar xzf /out/a.tgz -C /data')
    site.run('docker compose up -d --wait')
  }
  const restores = race(ROUNDS, [() => site.run(RESTORE), byHand], stop)
  const memory = footprint(bench, site, RESTORE).megabytes
  printRow(label, 'Restore', ...ratio(restores), `${memory} MB`, '', ms(lastPause(site)))
  forget()
}

export function postgresSite(bench) {
  bench.run([fileURLToPath(new URL('../test/support/make-databases', import.meta.url))], bench.root)
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
  const image = `${bench.prefix}-postgres`
  bench.run(['docker', 'import', join(cache, 'sitectl-databases/postgres-17.tar.gz'), image], bench.root)
  const site = startedSite(bench, 'postgres', {
    image,
    user: '999',
    environment: { PGDATA: DATA, PATH: '/usr/local/bin:/bin' },
    command: ['sh', '-c', `test -e ${DATA}/PG_VERSION || initdb --no-locale; exec postgres -c max_wal_size=128MB`],
    stop_signal: 'SIGINT',
    stop_grace_period: '2m',
    healthcheck: { test: 'psql postgres -c "SELECT 1"', start_period: '1m', interval: '200ms' },
  })
  site.run(['docker', 'compose', 'exec', '-T', 's0', 'psql', 'postgres', '-c', ROWS])
  return site
}

function startedSite(bench, label, service = {}) {
  const mounting = () => ({ ...service, volumes: [`data:${DATA}`] })
  const site = bench.site(label, flatStack(1, mounting, { volumes: { data: {} } }))
  mkdirSync(join(site.dir, 'out'))
  site.run('sitectl compose up')
  return site
}

export function inBusybox(site, script) {
  const mounts = ['-v', `${site.name}_data:/data`, '-v', `${site.dir}/out:/out`]
  return site.run(['docker', 'run', '--rm', ...mounts, 'busybox', 'sh', '-c', script])
}

export function megabytesIn(site) {
  return Number.parseInt(inBusybox(site, 'du -sm /data'), 10)
}

/** From the end of the container's last run to the start of this one. */
export function lastPause(site) {
  const { StartedAt, FinishedAt } = JSON.parse(site.run(`docker inspect ${site.name}-s0-1`))[0].State
  return Date.parse(StartedAt) - Date.parse(FinishedAt)
}
