import { test } from '../support/sandbox.js'
import { perform, randomActs } from './data-promise/acts.js'
import { createWorld } from './data-promise/model.js'

// SEED and ROUNDS make another or a longer run; each round has the next seed.
// ACTS runs a given sequence instead, such as "up A; rename A blog; up A". Use it to shorten a failure.
// The default seed has a good mix of starts and refusals.
const SEED = Number(process.env.SEED ?? 7)
const ROUNDS = Number(process.env.ROUNDS ?? 1)
const sequences = process.env.ACTS?.split('\n') ?? Array.from({ length: ROUNDS }, (_, round) => SEED + round)

test.for(sequences)('ordinary acts lose no data: %s', { timeout: 900_000 }, async (sequence, { sandbox, annotate }) => {
  const world = await createWorld(sandbox)
  const acts = process.env.ACTS ? sequence.split(';').map((act) => act.trim()) : randomActs(world, sequence)
  const done = []
  try {
    for (const act of acts) {
      done.push(act)
      await perform(world, act)
    }
  } catch (error) {
    const story = [process.env.ACTS ? '' : `SEED=${sequence}`, `ACTS='${done.join('; ')}'`, world.lastOutput]
    error.message = [error.message, ...story].filter(Boolean).join('\n')
    throw error
  }
  await annotate(`${done.length} acts, ${world.starts} starts, ${world.refusals} refusals`)
})
