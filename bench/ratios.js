// sitectl against what one would type without it.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { applicationStack, flatStack, INIT_COMMAND, range } from './stacks.js'

const UP = 'sitectl compose up'
const BARE_UP = 'docker compose up -d'
const WAITING_UP = 'docker compose up -d --wait'
const NODE = ['node', '-e', '']

export function benchmarkRatios(bench) {
  printHeading('Work', 'sitectl', 'Baseline', 'Ratio', 'Peak memory')
  const compare = (work, site, command, baseline, { rounds = 21, prepare, asCost = false } = {}) => {
    const [ours, theirs] = race(
      rounds,
      [() => site.run(command), () => baseline.map((each) => site.run(each))],
      prepare,
    )
    prepare?.()
    const ratio = asCost ? `${(ours / theirs).toFixed(2)}x its time` : `${(theirs / ours).toFixed(1)}x faster`
    printRow(work, ms(ours), ms(theirs), ratio, `${footprint(bench, site, command).megabytes} MB`)
  }
  const started = (label, files) => {
    const site = bench.site(label, files)
    site.run(UP)
    return site
  }

  const full = started('full', applicationStack({ oneShot: true }))
  compare('Repeat `up`: database, one-shot, built app', full, UP, [BARE_UP], { rounds: 11 })
  const gated = started('gated', applicationStack({ oneShot: false }))
  compare('Repeat `up`: without the one-shot', gated, UP, [BARE_UP], { rounds: 11 })
  gated.remove()

  for (const verb of ['stop', 'down']) {
    const prepare = () => full.run(`docker compose ${verb}`)
    compare(`\`up\` after \`${verb}\``, full, UP, [WAITING_UP], { rounds: 5, prepare, asCost: true })
  }
  const unclone = () => {
    full.remove()
    for (const path of [join(full.dir, 'secrets'), bench.env.SITECTL_DATA_DIR, bench.env.SITECTL_CACHE_DIR]) {
      rmSync(path, { recursive: true, force: true })
    }
  }
  const byHand = [['sh', '-c', INIT_COMMAND], 'docker compose build', WAITING_UP]
  compare('First start', full, UP, byHand, { rounds: 5, prepare: unclone, asCost: true })
  compare('`compose ps`', full, 'sitectl compose ps', [NODE, 'docker compose ps'], { asCost: true })
  full.remove()

  for (const count of [3, 50]) {
    const flat = started(`flat${count}`, flatStack(count))
    compare(`Repeat \`up\`: ${count} services without dependencies`, flat, UP, [NODE, BARE_UP], { asCost: true })
    flat.remove()
  }

  const images = range(50).map((index) => `${bench.prefix}-image${index}`)
  const volumes = Object.fromEntries(range(50).map((index) => [`v${index}`, {}]))
  for (const image of images) bench.run(['docker', 'tag', 'busybox', image], bench.root)
  const wide = started(
    'wide',
    flatStack(50, (index) => ({ image: images[index], volumes: [`v${index}:/data`] }), { volumes }),
  )
  const oneByOne = [
    'docker compose config --format json',
    ...images.map((image) => `docker image inspect ${image}`),
    ...Object.keys(volumes).map((key) => `docker volume inspect ${wide.name}_${key}`),
  ]
  compare(
    '`reconcile --dry-run`: 50 services, images and volumes',
    wide,
    'sitectl compose reconcile --dry-run',
    oneByOne,
    { rounds: 11 },
  )
  wide.remove()
  bench.run(['docker', 'rmi', ...images], bench.root)
}
