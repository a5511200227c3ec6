import fc from 'fast-check'
import { expect, test } from 'vitest'
import { startOrder } from '../../src/compose/dependencies.js'
import { findRootCauses } from '../../src/site/health/root-cause.js'

const name = fc.constantFrom(...'abcdefg')
const modelOf = (needs) => ({
  name: 'shop',
  services: Object.fromEntries(
    Object.entries(needs).map(([service, others]) => [
      service,
      { depends_on: Object.fromEntries(others.map((other) => [other, { condition: 'service_started' }])) },
    ]),
  ),
})

test('every graph gives either a full order that keeps each edge, or true cycles', () => {
  const graphs = fc.dictionary(name, fc.array(name, { maxLength: 2 }))
  const holds = (needs) => {
    const { stages, cycles } = startOrder(modelOf(needs))
    const stageOf = (service) => stages.findIndex((stage) => stage.includes(service))
    expect(cycles.length === 0).toBe(stages.flat().length === Object.keys(needs).length)
    for (const service of stages.flat()) expect(stageOf(service)).toBe(Math.max(-1, ...needs[service].map(stageOf)) + 1)
    for (const stage of stages) expect(stage).toEqual(stage.toSorted())
    for (const cycle of cycles) {
      expect([cycle[0], cycle.at(-1)]).toEqual([cycle.toSorted()[0], cycle[0]])
      for (const [index, next] of cycle.slice(1).entries()) expect(needs[cycle[index]]).toContain(next)
    }
  }
  fc.assert(fc.property(graphs, holds), { seed: 5, numRuns: 500 })
})

test('a very long chain is ordered, and blamed on its first service', () => {
  const names = Array.from({ length: 20_000 }, (_, index) => `s${index}`)
  const model = modelOf(
    Object.fromEntries(names.map((each, index) => [each, index ? [names[index - 1]] : []]).reverse()),
  )
  expect(startOrder(model).stages.flat()).toEqual(names)
  const { roots, blockedBy } = findRootCauses(
    model,
    names.toReversed().map((service) => ({ service, status: 'absent' })),
  )
  expect([roots.map(({ service }) => service), blockedBy.get(names.at(-1))]).toEqual([['s0'], ['s0']])
})

test('a service is blocked by the roots below it that are at least as badly off', () => {
  const model = modelOf({ db: [], cache: [], api: ['db', 'cache'], web: ['api'], cron: ['cache'] })
  const statuses = { db: 'failed', cache: 'starting', api: 'ready', web: 'absent', cron: 'failed' }
  const { roots, blockedBy } = findRootCauses(
    model,
    Object.entries(statuses).map(([service, status]) => ({ service, status })),
  )
  expect(roots.map(({ service }) => service)).toEqual(['db', 'cron', 'cache'])
  expect([...blockedBy]).toEqual([['web', ['db', 'cache']]])
})
