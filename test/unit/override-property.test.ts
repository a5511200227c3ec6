import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { addLocalSettings, splitLocalSettings } from '../../src/compose/local-settings/document.js'
import { clearInText, keyOf, readSettings, setInText } from '../../src/compose/local-settings/images.js'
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

const source = (text) => ({ path: 'override.yml', text })
const setEach = (file, values) => values.reduce((text, value) => setInText(source(text), [value]), file)
const byKey = (values) => Object.fromEntries(values.map((each) => [keyOf(each), each.value]))
const commentsIn = (text = '') => text.match(/# (why|a,|about|flush|mine|start|the end)/g)?.sort()

test("an edit keeps the user's bytes, and adds one document with exactly its values", () => {
  fc.assert(
    fc.property(overrideFiles, settings, (file, values) => {
      const edited = setEach(file, values)
      expect(edited.slice(0, file.length)).toBe(file)
      const expected = read('')
      for (const { service, arg, value } of values) {
        const doubled = value.split('$').join('$$')
        if (arg === undefined) expected.services[service].image = doubled
        else expected.services[service].build.args[arg] = doubled
      }
      expect(read(edited.slice(file.length))).toEqual(expected)
      expect(byKey(readSettings(source(edited)))).toEqual(byKey([...readSettings(source(file)), ...values]))
      if (file.includes('\r\n')) expect(edited).not.toMatch(/(?<!\r)\n/)
    }),
    options,
  )
})

test('edits followed by their clears, in any order, leave the file byte for byte as it was', () => {
  const orders = fc.shuffledSubarray(SERVICES, { minLength: SERVICES.length })
  fc.assert(
    fc.property(overrideFiles, settings, orders, fc.boolean(), (original, values, order, isNamed) => {
      const file = addLocalSettings(source(original), isNamed ? [{ path: ['name'], value: 'shop' }] : [])
      let text = setEach(file, values)
      let left = values
      for (const name of order.filter((name) => values.some(({ service }) => service === name))) {
        text = clearInText(source(text), [name])
        left = left.filter(({ service }) => service !== name)
        expect(byKey(readSettings(source(text)))).toEqual(byKey([...readSettings(source(file)), ...left]))
      }
      expect(text).toBe(file)
      expect(splitLocalSettings(source(text)).userText).toBe(original)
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
        text = clearInText(source(file), [name])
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
      expect(commentsIn(text)).toEqual(commentsIn(file))
      if (text !== file) cleared++
    }),
    options,
  )
  expect(cleared).toBeGreaterThan(20)
})
