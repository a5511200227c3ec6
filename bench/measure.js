import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from './workbench.js'

/** It runs inside sitectl, since a script in the place of `docker` would change how the daemon is reached. */
const PROBE = `
const children = []
require('node:diagnostics_channel').subscribe('child_process', ({ process }) => children.push(process))
process.on('exit', () => {
  const processes = children.filter(({ spawnfile }) => spawnfile === 'docker').length
  const notes = { kilobytes: process.resourceUsage().maxRSS, processes }
  require('node:fs').writeFileSync(process.env.FOOTPRINT_FILE, JSON.stringify(notes))
})`

/** Runs the contenders in turn, in alternating order, and returns each one's median in milliseconds. */
export function race(rounds, contenders, prepare) {
  return timesOf(rounds, contenders, prepare).map(median)
}

/** The same for two, with the median of each round's ratio, which a slow spell of the machine hardly moves. */
export function racePair(rounds, first, second, prepare) {
  const [ours, theirs] = timesOf(rounds, [first, second], prepare)
  return { ours: median(ours), theirs: median(theirs), ratio: median(ours.map((time, round) => time / theirs[round])) }
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]
}

function timesOf(rounds, contenders, prepare = () => {}) {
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
  return times
}

/** sitectl's peak memory in MB and the number of `docker` processes that it starts, from one more, untimed run. */
export function footprint({ root }, site, command) {
  const notes = join(root, 'footprint.json')
  writeFiles(root, { 'probe.cjs': PROBE })
  site.run(command, { NODE_OPTIONS: `--require ${root}/probe.cjs`, FOOTPRINT_FILE: notes })
  const { kilobytes, processes } = JSON.parse(readFileSync(notes, 'utf8'))
  return { megabytes: Math.round(kilobytes / 1024), processes }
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
