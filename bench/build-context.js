// What OnChange adds to a repeat up.
import { footprint, ms, printHeading, printRow, race } from './measure.js'
import { applicationStack, range } from './stacks.js'

const UP = 'sitectl compose up'

export function benchmarkBuildContext(bench) {
  printHeading('Files under `OnChange`', 'Repeat `up`', 'Without `OnChange`', 'The check', 'Peak memory')
  const unwatched = bench.site('unwatched', applicationStack({}))
  unwatched.run(UP)
  for (const count of [10, 10_000, 100_000]) {
    const site = bench.site(`context${count}`, applicationStack({ policy: 'OnChange' }))
    site.write({ 'app/Dockerfile': 'FROM busybox\nRUN --mount=type=bind,target=/context true\n' })
    site.write({ 'app/.dockerignore': '**/*.log\n.git\nnode_modules\n!keep.log\n' })
    site.write(Object.fromEntries(range(count).map((index) => [`app/src/${index % 500}/${index}.txt`, String(index)])))
    site.run(UP)
    const [watching, plain] = race(11, [() => site.run(UP), () => unwatched.run(UP)])
    printRow(
      count.toLocaleString('en'),
      ms(watching),
      ms(plain),
      ms(watching - plain),
      `${footprint(bench, site, UP).megabytes} MB`,
    )
    site.remove()
  }
}
