import { ms, printHeading, printRow, race } from './measure.js'
import { MANAGED, range } from './stacks.js'

const ROUNDS = 3
const SITES = 10

/** Services that end at once leave only the daemon's own work. Real ones take a moment. */
const KINDS = { 'ends at once': 0, 'takes 1 s to end': 1 }

export function benchmarkStopAll(bench) {
  printHeading('`stop --all`, each service', '1 site', `${SITES} sites`, 'Ratio')
  for (const [label, seconds] of Object.entries(KINDS)) {
    const service = { image: 'busybox', command: ['sh', '-c', `trap "sleep ${seconds}; exit" TERM; sleep 3600 & wait`] }
    const files = { ...MANAGED, 'compose.yaml': { services: { db: service, web: { ...service, depends_on: ['db'] } } } }
    const sites = range(SITES).map((index) => bench.site(`stop-${seconds}-${index}`, files))
    for (const site of sites) site.run('sitectl up')
    const stopAll = () => bench.run('sitectl stop --all', bench.root)
    const timeWith = (running) => {
      const containers = running.flatMap(({ name }) => [`${name}-db-1`, `${name}-web-1`])
      stopAll()
      return race(ROUNDS, [stopAll], () => bench.run(['docker', 'start', ...containers], bench.root))[0]
    }
    const [one, all] = [timeWith(sites.slice(0, 1)), timeWith(sites)]
    printRow(label, ms(one), ms(all), (all / one).toFixed(2))
    for (const site of sites) site.remove()
  }
}
