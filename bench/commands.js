// A definition's command against what it stands for.
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { flatStack } from './stacks.js'

const NODE = ['node', '-e', '']

export function benchmarkCommands(bench) {
  printHeading('Work', 'sitectl', 'Baseline', 'Ratio', 'Peak memory')
  for (const count of [3, 50]) {
    const files = flatStack(count)
    const [service] = Object.keys(files['compose.yaml'].services)
    const commands = { nothing: { service, exec: ['true'] } }
    const site = bench.site(`commands${count}`, {
      ...files,
      'sitectl.yaml': { create_definitions: [{ name: 'default', commands }] },
    })
    site.run('sitectl up')
    const [ours, theirs] = race(21, [
      () => site.run('sitectl nothing'),
      () => [NODE, `docker compose exec -T ${service} true`].map((each) => site.run(each)),
    ])
    const { megabytes } = footprint(bench, site, 'sitectl nothing')
    const work = `A definition's command: ${count} services`
    printRow(work, ms(ours), ms(theirs), `${(ours / theirs).toFixed(2)}x its time`, `${megabytes} MB`)
    site.remove()
  }
}
