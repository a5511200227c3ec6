// A whole fork against only packing its data, with tar in a busybox container. BENCH_ROWS makes the data smaller.
import { existsSync, rmSync } from 'node:fs'
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { inBusybox, lastPause, megabytesIn, postgresSite } from './snapshots.js'

const ROUNDS = 3

export function benchmarkFork(bench) {
  printHeading('Data', 'sitectl fork', 'tar czf', "Share of tar's time", 'Peak memory', 'Source stopped')
  const site = postgresSite(bench)
  site.write({ '.gitignore': 'out/\n' })
  for (const words of ['init -q', 'add -A', 'commit -qm site'])
    site.run(`git -c user.name=bench -c user.email=bench@example.com ${words}`)

  const copy = `${site.dir}-copy`
  const fork = ['sitectl', 'fork', copy]
  const removeCopy = () => {
    if (!existsSync(copy)) return
    bench.run('sitectl compose clean --yes --no-snapshot', copy)
    rmSync(copy, { recursive: true })
    site.run('git worktree prune')
  }
  try {
    const [ours, theirs] = race(
      ROUNDS,
      [() => site.run(fork), () => inBusybox(site, 'tar czf /out/a.tgz -C /data .')],
      removeCopy,
    )
    removeCopy()
    const { megabytes } = footprint(bench, site, fork)
    const share = (ours / theirs).toFixed(2)
    printRow(`PostgreSQL, ${megabytesIn(site)} MB`, ms(ours), ms(theirs), share, `${megabytes} MB`, ms(lastPause(site)))
  } finally {
    removeCopy()
  }
}
