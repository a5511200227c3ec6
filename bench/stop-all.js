import { ms, printHeading, printRow, race } from './measure.js'
import { MANAGED, range } from './stacks.js'

const ROUNDS = 3
const SITES = 10

/** Services that end at once leave only the daemon's own work. Real ones take a moment. */
const KINDS = { 'ends at once': 0, 'takes 1 s to end': 1 }

export function benchmarkStopAll(bench) {
  printHeading('`stop --all`, each service', '1 site', `${SITES} sites`, 'Ratio', `\`docker stop\` of the ${SITES}`)
  for (const [label, seconds] of Object.entries(KINDS)) {
    const service = { image: 'busybox', command: ['sh', '-c', `trap "sleep ${seconds}; exit" TERM; sleep 3600 & wait`] }
    const files = { ...MANAGED, 'compose.yaml': { services: { db: service, web: { ...service, depends_on: ['db'] } } } }
    const sites = range(SITES).map((index) => bench.site(`stop-${seconds}-${index}`, files))
    for (const site of sites) site.run('sitectl up')
    const stopAll = () => bench.run('sitectl stop --all', bench.root)
    const named = (chosen, service) => chosen.map(({ name }) => `${name}-${service}-1`)
    const starting = (chosen) => () =>
      bench.run(['docker', 'start', ...named(chosen, 'db'), ...named(chosen, 'web')], bench.root)
    const byHand = () => {
      for (const service of ['web', 'db']) bench.run(['docker', 'stop', ...named(sites, service)], bench.root)
    }
    const [all, floor] = race(ROUNDS, [stopAll, byHand], starting(sites))
    const [one] = race(ROUNDS, [stopAll], starting(sites.slice(0, 1)))
    printRow(label, ms(one), ms(all), (all / one).toFixed(2), ms(floor))
    for (const site of sites) site.remove()
  }
}
