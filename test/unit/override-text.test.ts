import { describe, expect, test } from 'vitest'
import { addLocalSettings } from '../../src/compose/local-settings/document.js'
import { clearInText, readSettings, setInText } from '../../src/compose/local-settings/images.js'
import { withOwnSettings, withoutOwnValues } from '../../src/compose/local-settings/own-values.js'

const IMAGE = { service: 'web', value: 'new' }
const ARG = { service: 'web', arg: 'A', value: '1.10' }
const HEADER = '--- # Local settings, written by sitectl.'
const DOCUMENT = `${HEADER}\nservices:\n  web:\n    image: "new" # set by sitectl\n`

const source = (text) => ({ path: 'file', text })
const set = (text, ...settings) => setInText(source(text), settings)
const clear = (text, ...services) => clearInText(source(text), services)

describe('set', () => {
  const afterLineEnd = `\n${DOCUMENT.replace('\n', ' It also added the line end above.\n')}`
  test.for([
    [undefined, DOCUMENT],
    ['# only this\n', DOCUMENT],
    ['services: {}\n...\n', DOCUMENT],
    ['\ufeffservices:\r\n  web: {image: old}\r\n', DOCUMENT.replaceAll('\n', '\r\n')],
    ['services: {}', afterLineEnd],
    ['', afterLineEnd],
    ['\ufeff', afterLineEnd],
    ['# sitectl undo: no note\n', DOCUMENT],
  ])('adds a document to %j, and clear takes it back', ([file, added]) => {
    expect(set(file, IMAGE)).toBe((file ?? '') + added)
    expect(clear(set(file, IMAGE), 'web')).toBe(file)
  })

  test('A, B, A gives the same file as A', () => {
    const first = set('services: {web: {image: mine}}', IMAGE)
    expect(set(set(first, { ...IMAGE, value: 'other' }), IMAGE)).toBe(first)
  })

  test('an editor may change the line ends and add a byte order mark', () => {
    expect(clear(`\ufeff${DOCUMENT.replaceAll('\n', '\r\n').trimEnd()}`, 'web')).toBeUndefined()
  })
})

describe("what a person adds to sitectl's document becomes theirs", () => {
  test.for([
    ['a key', `${DOCUMENT}    user: 010\n`, '---\nservices:\n  web:\n    user: 010\n'],
    ['an image', `${DOCUMENT}  mail:\n    image: mailpit\n`, '---\nservices:\n  mail:\n    image: mailpit\n'],
    ['a section', `${DOCUMENT}volumes:\n  data:\n`, '---\nvolumes:\n  data:\n'],
    ['a second services key', `${DOCUMENT}services:\n  db: {}\n`, '---\nservices:\n  db: {}\n'],
    ['a comment at the end', `${DOCUMENT}# mine\n`, '# mine\n'],
    ['a comment inside', DOCUMENT.replace('    image', '    # mine\n    image'), '# mine\n'],
    ['a comment on the line', DOCUMENT.replace(/\n$/, ' # mine\n'), '# set by sitectl # mine\n'],
    ['a later document', `${DOCUMENT}---\nservices:  {web: {image: b}}\n`, '---\nservices:  {web: {image: b}}\n'],
    ['a value without the mark', DOCUMENT.replace('\n', '\nname: mine\n'), '---\nname: mine\n'],
  ])('%s', ([, text, theirs]) => {
    expect(clear(`x-a:  1\n${text}`, 'web')).toBe(`x-a:  1\n${theirs}`)
    expect(set(`x-a:  1\n${text}`, IMAGE)).toBe(`x-a:  1\n${theirs}${DOCUMENT}`)
  })
})

describe('clear', () => {
  test('first takes back what was set, then removes values written by hand, and never the name', () => {
    const named = (text) => addLocalSettings(source(text), [{ path: ['name'], value: 'shop' }])
    const file = 'services:\n  web:\n    image: mine\n    build:\n      args: [B=2]\n'
    expect(clear(set(named(file), IMAGE, ARG), 'web')).toBe(named(file))
    expect(clear(named(file), 'web')).toBe(named(undefined))
    expect(clear(file, 'web')).toBeUndefined()
  })

  test.for([
    ['# mine\nservices:\n  web:\n    # why\n    image: a\n', '# mine\n# why\n'],
    ['---\nservices:\n  web:\n    image: a\n', undefined],
    ['---\n# mine\nservices:\n  web:\n    image: a\n', '# mine\n'],
    ['services:\n  web:\n    build: !override\n      args: {A: 1}\n', 'services:\n  web:\n    build: !override {}\n'],
    ['services: {web: {user: x, image: a, build: {args: []}}}', 'services: {web: {user: x}}'],
    ['services: {web: {image: a}}\n---\nname: a\n', '---\nname: a\n'],
    ['services:   {db: {image: a}}', 'services:   {db: {image: a}}'],
    [
      '\ufeffservices:\r\n    web:\r\n        image: a\r\n        user: 1.10 # why\r\n        ports: !reset []\r\n',
      '\ufeffservices:\r\n    web:\r\n        user: 1.10 # why\r\n        ports: !reset []\r\n',
    ],
  ])('by hand: %j', ([file, expected]) => {
    expect(clear(file, 'web')).toBe(expected)
  })

  test.for(['services:\n  web: &a\n    image: a\n  db: *a\n', 'services:\n  web: {image: &a a}\n  db: {image: *a}\n'])(
    'takes a shared value only when every service that uses it is named: %j',
    (file) => {
      expect(() => clear(file, 'web')).toThrow('would change too')
      expect(readSettings(source(clear(file, 'web', 'db')))).toEqual([])
    },
  )
})

test('values are read through anchors, from lists and from every document', () => {
  const file = `x-a: &a {image: "a:$$1", build: {args: [A=1=2, B]}}
services: {web: {<<: *a}, db: {image: x}}
---
services: {db: {image: !reset null, build: {args: {C: 1.10}}}, web: *a}`
  expect(readSettings(source(file))).toEqual([
    { service: 'web', value: 'a:$1' },
    { service: 'web', arg: 'A', value: '1=2' },
    { service: 'web', arg: 'B', value: null },
    { service: 'db', value: null },
    { service: 'db', arg: 'C', value: '1.10' },
  ])
})

const bomb = Array.from({ length: 12 }, (_, n) => `x-${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`)
test.for([
  ['# mine\rservices: {}\r', 'file:1: a line ends in CR alone'],
  [`# mine\n${DOCUMENT}\tuser: x\n`, 'file:6: '],
  ['services:\n  web: *nothing\n', 'file: its aliases cannot be expanded'],
  [bomb.join('\n'), 'file: its aliases cannot be expanded'],
])('what cannot be read is refused (%#)', ([file, message]) => {
  expect(() => readSettings(source(file))).toThrow(message)
})

test('own values are taken out of a file, and what a user has added stays', () => {
  const own = [
    { path: ['name'], value: 'shop-2' },
    { path: ['services', 'web', 'ports'], value: [{ target: 80, published: '8081' }] },
  ]
  const text = withOwnSettings({ path: 'file' }, own)
  expect(withoutOwnValues({ path: 'file', text })).toBeUndefined()
  for (const added of ['    user: me\n', '  db:\n', '# mine\n'])
    expect(withoutOwnValues({ path: 'file', text: text + added }), added).toContain(added.trim())
})
