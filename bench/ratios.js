// sitectl against what one would type without it.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { footprint, ms, printHeading, printRow, racePair } from './measure.js'
import { applicationStack, flatStack, INIT_COMMAND, range } from './stacks.js'

const UP = 'sitectl up'
const BARE_UP = 'docker compose up -d'
const WAITING_UP = 'docker compose up -d --wait'
const NODE = ['node', '-e', '']

/** A goal is a least speed-up, or the most that sitectl may take of the baseline's time. */
const faster = (must, goal) => ({ must, goal, isSpeedUp: true })
const atMost = (must, goal) => ({ must, goal, isSpeedUp: false })

export function benchmarkRatios(bench) {
  printHeading('Work', 'Against', 'sitectl', 'Baseline', 'Ratio', 'Must', 'Goal', 'Peak memory')
  const compare = (
    work,
    site,
    command,
    baseline,
    target,
    { rounds = 21, prepare, against, baselineSite = site } = {},
  ) => {
    const { ours, theirs, ratio } = racePair(
      rounds,
      () => site.run(command),
      () => baseline.map((each) => baselineSite.run(each)),
      prepare,
    )
    prepare?.()
    const named = against ?? baseline.map((each) => (each === NODE ? "`node -e ''`" : `\`${each}\``)).join(' plus ')
    printRow(
      work,
      named,
      ms(ours),
      ms(theirs),
      ...verdict(ratio, target),
      `${footprint(bench, site, command).megabytes} MB`,
    )
  }
  const started = (label, files) => {
    const site = bench.site(label, files)
    site.run(UP)
    return site
  }

  const full = started('full', applicationStack({ oneShot: true }))
  compare('Repeat `up`: database, one-shot, built app', full, UP, [BARE_UP], faster(20, 40), { rounds: 7 })
  for (const verb of ['stop', 'down']) {
    const prepare = () => full.run(`docker compose ${verb}`)
    compare(`\`up\` after \`${verb}\``, full, UP, [WAITING_UP], atMost(1.05, 1), { rounds: 5, prepare })
  }
  const exec = 'exec -T db true'
  compare(
    '`exec`, with the ownership check',
    full,
    `sitectl ${exec}`,
    [NODE, `docker compose ${exec}`],
    atMost(1.25, 1.1),
  )
  compare('`ps`', full, 'sitectl ps', [NODE, 'docker compose ps'], atMost(1.25, 1.1))
  const unclone = () => {
    full.remove()
    const { SITECTL_DATA_DIR: data, SITECTL_CACHE_DIR: cache } = bench.env
    // sitectl's own bytecode stays, as it does for a user's second site.
    for (const path of [join(full.dir, 'secrets'), data, join(cache, 'reconcile'), join(cache, 'compose')]) {
      rmSync(path, { recursive: true, force: true })
    }
  }
  compare(
    'First start',
    full,
    UP,
    [['sh', '-c', INIT_COMMAND], 'docker compose build', WAITING_UP],
    atMost(undefined, 1),
    {
      rounds: 3,
      prepare: unclone,
      against: "The definition's commands by hand, with `--wait`",
    },
  )
  full.remove()

  const flats = [3, 50].map((count) => {
    const flat = started(`flat${count}`, flatStack(count))
    compare(`Repeat \`up\`: ${count} services, no dependencies`, flat, UP, [BARE_UP], faster(1.1, 2))
    compare(`\`status\`: ${count} services`, flat, 'sitectl status', ['docker compose ps'], atMost(2, 1))
    flat.remove()
    return flat
  })
  for (const flat of flats) flat.run(UP)
  compare("Repeat `up`: 3 services, beside another site's 50", flats[0], UP, [BARE_UP], faster(1.1, 2))
  for (const flat of flats) flat.remove()

  const fixed = flatStack(3, (index) => ({ ports: [`127.0.0.1:${28_200 + 10 * index}:80`] }))
  fixed['compose.yaml'].name = `${bench.prefix}-original`
  const [original, copy] = ['original', 'copy'].map((label) => started(label, fixed))
  compare('Repeat `up` in a copy with its own name and ports', copy, UP, [UP], atMost(1, undefined), {
    baselineSite: original,
    against: 'The same in the original',
  })
  const inCopy = 'exec -T s0 true'
  compare('`exec` in that copy', copy, `sitectl ${inCopy}`, [NODE, `docker compose ${inCopy}`], atMost(1.25, 1.1))
  for (const site of [original, copy]) site.remove()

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
  compare('`up --dry-run`: 50 services, images and volumes', wide, `${UP} --dry-run`, oneByOne, faster(10, 15), {
    rounds: 5,
    against: '`compose config`, then one `inspect` for each object',
  })
  wide.remove()
  bench.run(['docker', 'rmi', ...images], bench.root)
}

/** The cells for the ratio and its two limits. */
function verdict(ratio, { must, goal, isSpeedUp }) {
  const figure = Number((isSpeedUp ? 1 / ratio : ratio).toFixed(2))
  const judged = (limit) => {
    if (limit === undefined) return ''
    return (isSpeedUp ? figure >= limit : figure <= limit) ? `${limit}x` : `${limit}x, **missed**`
  }
  return [`${figure}x ${isSpeedUp ? 'as fast' : 'its time'}`, judged(must), judged(goal)]
}
