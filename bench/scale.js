// Every command on small and large inputs.
import { join } from 'node:path'
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { flatStack, MANAGED, range } from './stacks.js'
import { writeFiles } from './workbench.js'

const UP = 'sitectl up'
const PROJECT_COMMANDS = [
  'up',
  'up s0',
  'up --dry-run',
  'compose clean --dry-run',
  'remove . --dry-run',
  'ports',
  'env',
  'status',
  'healthcheck',
  'graph',
  'validate',
  'image list',
  'image set --tag s0=latest',
  'image clear',
]
const GLOBAL_COMMANDS = [
  'list',
  'list --size',
  'prune --dry-run',
  'doctor',
  'config get-contexts',
  'config view',
  'config set-context bench',
  'plugins',
  '--help',
  '--version',
]

export function benchmarkScale(bench) {
  const measure = (site, command) => {
    const variants = command.startsWith('-') ? [command] : [command, `${command} --json`]
    // Each of these two must find something to do.
    const opposite = { 'image clear': 'image set --tag s0=latest', 'image set --tag s0=latest': 'image clear' }[command]
    const prepare = () => opposite && site.run(`sitectl ${opposite}`)
    const times = race(
      5,
      variants.map((each) => () => site.run(`sitectl ${each}`)),
      prepare,
    )
    prepare()
    const { megabytes, processes } = footprint(bench, site, `sitectl ${command}`)
    return `${times.map(Math.round).join(' / ')} ms, ${megabytes} MB, ${processes} docker`
  }
  const printColumns = (headings, commands, columns) => {
    printHeading('Command (plain / `--json`)', ...headings)
    for (const [row, command] of commands.entries()) printRow(`\`${command}\``, ...columns.map((column) => column[row]))
  }

  const counts = [3, 30, 300]
  const bySize = counts.map((count) => {
    const site = bench.site(`scale${count}`, layeredStack(count))
    site.run(UP)
    const column = PROJECT_COMMANDS.map((command) => measure(site, command))
    const [config] = race(5, [() => site.run('docker compose config --format json')])
    site.remove()
    return [...column, ms(config)]
  })
  printColumns(
    counts.map((count) => `${count} services`),
    [...PROJECT_COMMANDS, 'docker compose config'],
    bySize,
  )

  const site = bench.site('crowd', flatStack(3))
  const before = GLOBAL_COMMANDS.map((command) => measure(site, command))
  addCrowd(bench, site)
  printColumns(['Few checkouts, no plugins', '200 checkouts, 10 plugins'], GLOBAL_COMMANDS, [
    before,
    GLOBAL_COMMANDS.map((command) => measure(site, command)),
  ])

  printHeading('Repeat `up`', 'Time', 'Against', 'Ratio', 'Peak memory')
  const compare = (label, against, subject, ours, theirs) => {
    const [first, second] = race(21, [ours, theirs])
    printRow(
      label,
      ms(first),
      `${ms(second)}, ${against}`,
      `${(first / second).toFixed(2)}x`,
      `${footprint(bench, subject, UP).megabytes} MB`,
    )
  }
  const empty = Object.fromEntries(
    ['DATA', 'CACHE', 'CONFIG'].map((kind) => [`SITECTL_${kind}_DIR`, `${bench.env[`SITECTL_${kind}_DIR`]}-empty`]),
  )
  const noContexts = { SITECTL_CONFIG_DIR: empty.SITECTL_CONFIG_DIR }
  writeFiles(bench.root, { 'kind9/plugin.yaml': { name: 'kind9', ...MANAGED['sitectl.yaml'] } })
  const plugged = bench.site('plugged', { ...flatStack(3), 'sitectl.yaml': { plugin: 'kind9' } })
  compare(
    'Defined by one of 10 plugins',
    'no plugins',
    plugged,
    () => plugged.run(UP, noContexts),
    () => site.run(UP, empty),
  )
  compare(
    'With 200 contexts',
    'none',
    site,
    () => site.run(UP),
    () => site.run(UP, noContexts),
  )
}

/** Ten layers of services, each waiting for one in the layer before. No network, which Docker is slow to attach. */
function layeredStack(count) {
  const width = Math.ceil(count / 10)
  const more = (index) => ({
    image: 'busybox:latest',
    network_mode: 'none',
    environment: { INDEX: String(index) },
    ...(index >= width && { depends_on: [`s${index - width}`] }),
  })
  return flatStack(count, more)
}

function addCrowd(bench, site) {
  for (const index of range(10)) {
    bench.run(`sitectl plugins new kind${index}`, bench.root)
    bench.run(`sitectl plugins link kind${index}`, bench.root)
  }
  const contexts = range(200).map((index) => {
    const dir = join(bench.root, 'crowd', `${bench.prefix}-known${index}`)
    // With no service to start, up does little but record the checkout.
    writeFiles(dir, {
      'sitectl.yaml': { create_definitions: [{ name: 'default', docker_compose_up: [] }] },
      'compose.yaml': { services: { s: { image: 'busybox', scale: 0 } } },
    })
    bench.run(UP, dir)
    return { name: `known${index}`, type: 'local', 'project-dir': dir }
  })
  writeFiles(bench.root, { 'go-config.yaml': { contexts } })
  site.run(['sitectl', 'config', 'import', join(bench.root, 'go-config.yaml')])
}
