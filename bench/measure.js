import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from './workbench.js'

/** Runs the contenders in turn, in alternating order, and returns each one's median in milliseconds. */
export function race(rounds, contenders, prepare = () => {}) {
  const times = contenders.map(() => [])
  // Round 0 warms up.
  for (let round = 0; round <= rounds; round++) {
    const order = [...contenders.keys()]
    for (const index of round % 2 ? order : order.reverse()) {
      prepare()
      const startedAt = performance.now()
      contenders[index]()
      if (round > 0) times[index].push(performance.now() - startedAt)
    }
  }
  return times.map((each) => each.sort((a, b) => a - b)[Math.floor(each.length / 2)])
}

/** sitectl's peak memory in MB and the number of `docker` processes that it starts, from one more, untimed run. */
export function footprint({ root, env }, site, command) {
  const [calls, memory] = ['calls', 'memory'].map((name) => join(root, name))
  writeFileSync(calls, '')
  writeFiles(root, {
    'probe/docker': `#!/bin/sh\necho >> '${calls}'\nPATH='${env.PATH}' exec docker "$@"\n`,
    'probe/memory.cjs': `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(memory)}, String(process.resourceUsage().maxRSS)))`,
  })
  site.run(command, { PATH: `${root}/probe:${env.PATH}`, NODE_OPTIONS: `--require ${root}/probe/memory.cjs` })
  return {
    megabytes: Math.round(Number(readFileSync(memory, 'utf8')) / 1024),
    processes: readFileSync(calls, 'utf8').length,
  }
}

export function printRow(...cells) {
  console.log(`| ${cells.join(' | ')} |`)
}

export function printHeading(...cells) {
  console.log()
  printRow(...cells)
  console.log(`|${'---|'.repeat(cells.length)}`)
}

export function ms(time) {
  return `${Math.round(time)} ms`
}
