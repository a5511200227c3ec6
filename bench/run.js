// npm run bench [-- ratios | commands | scale | context | snapshots | fork | stop]
import { cpus, totalmem } from 'node:os'
import { benchmarkBuildContext } from './build-context.js'
import { benchmarkCommands } from './commands.js'
import { benchmarkFork } from './fork.js'
import { benchmarkRatios } from './ratios.js'
import { benchmarkScale } from './scale.js'
import { benchmarkSnapshots } from './snapshots.js'
import { benchmarkStopAll } from './stop-all.js'
import { Workbench } from './workbench.js'

const PARTS = {
  ratios: benchmarkRatios,
  commands: benchmarkCommands,
  scale: benchmarkScale,
  context: benchmarkBuildContext,
  snapshots: benchmarkSnapshots,
  fork: benchmarkFork,
  stop: benchmarkStopAll,
}
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)

for (const [index, name] of chosen.entries()) {
  const bench = new Workbench()
  const ask = (command) => bench.run(command, bench.root).trim()
  try {
    if (index === 0) {
      const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`
      const compose = process.env.COMPOSE_VERSION ?? ask('docker compose version --short')
      console.log(
        `${machine}; Node ${process.version}; Engine ${ask('docker version -f {{.Server.Version}}')}; Compose ${compose}`,
      )
    }
    PARTS[name](bench)
  } finally {
    bench.close()
  }
}
