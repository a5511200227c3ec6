import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { clearInText } from '../../src/compose/override/text/clear.js'
import { setInText } from '../../src/compose/override/text/set.js'
import { overrideFiles, SERVICES, settings } from './override-files.js'

const options = { seed: 20270102, numRuns: 150 }

/** Reads the file without the code under test, and evens out spellings that mean the same to Compose. */
function read(file: string | undefined) {
  const plain = (file ?? '').replace('\ufeff', '').replaceAll('!reset null', 'null')
  const { services, ...rest } = parse(plain, { merge: true, logLevel: 'error' }) ?? {}
  const entries = SERVICES.map((name) => {
    const { build, ...service } = services?.[name] ?? {}
    const { args, ...section } = typeof build === 'string' ? { context: build } : (build ?? {})
    const named = Array.isArray(args) ? Object.fromEntries(args.map((item) => item.split(/=(.*)/s))) : args
    return [name, { ...service, build: { ...section, args: { ...named } } }]
  })
  return { rest, services: Object.fromEntries(entries) }
}

function withValues(data, values) {
  for (const { service, arg, value } of values) {
    const doubled = value.split('$').join('$$')
    if (arg === undefined) data.services[service].image = doubled
    else data.services[service].build.args[arg] = doubled
  }
  return data
}

const setEach = (file, values) => values.reduce((text, value) => setInText(text, [value]), file)

test('an edit shows in the parsed file, and nothing else changes', () => {
  fc.assert(
    fc.property(overrideFiles, settings, (file, values) => {
      const edited = setInText(file, values)
      expect(read(edited)).toEqual(withValues(read(file), values))
      const comments = (text: string) =>
        text.replace(/^\ufeff?# sitectl.*/gm, '').match(/# (why|a,|about|flush|mine).*/g)
      expect(comments(edited)).toEqual(comments(file))
      if (file.includes('\r\n')) expect(edited).not.toMatch(/(?<!\r)\n/)
    }),
    options,
  )
})

test('edits followed by their clears, in any order, leave the file byte for byte as it was', () => {
  const orders = fc.shuffledSubarray(SERVICES, { minLength: SERVICES.length })
  fc.assert(
    fc.property(overrideFiles, settings, orders, (file, values, order) => {
      let text = setEach(file, values)
      let left = values
      for (const name of order.filter((name) => values.some(({ service }) => service === name))) {
        text = clearInText(text, [name])
        left = left.filter(({ service }) => service !== name)
        expect(read(text)).toEqual(withValues(read(file), left))
      }
      expect(text).toBe(file)
    }),
    options,
  )
})

test('clearing values written by hand changes no other service, or is refused', () => {
  let cleared = 0
  fc.assert(
    fc.property(overrideFiles, fc.constantFrom(...SERVICES), (file, name) => {
      let text: string | undefined
      try {
        text = clearInText(file, [name])
      } catch (error) {
        expect(error.message).toMatch(/would change too/)
        expect(file).toMatch(/\*a\d/)
        return
      }
      const [before, after] = [read(file), read(text)]
      if (!/\*a\d/.test(file)) {
        delete before.services[name].image
        before.services[name].build.args = {}
      } else {
        before.services[name].image = after.services[name].image
        before.services[name].build = after.services[name].build
      }
      expect(after).toEqual(before)
      if (text !== file) cleared++
    }),
    options,
  )
  expect(cleared).toBeGreaterThan(20)
})
