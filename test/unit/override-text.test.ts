import { describe, expect, test } from 'vitest'
import { parseAllDocuments } from 'yaml'
import { clearInText } from '../../src/compose/override/text/clear.js'
import { readSettings } from '../../src/compose/override/text/read.js'
import { setInText } from '../../src/compose/override/text/set.js'

const IMAGE = { service: 'web', value: 'new' }
const ARG = { service: 'web', arg: 'A', value: '1.10' }

const withoutNotes = (text) => text.replace(/^# sitectl undo: .*\n/gm, '')

describe('set', () => {
  test.for([
    [undefined, IMAGE, 'services:\n  web:\n    image: "new"\n'],
    ['services:\n    web: # why\n', IMAGE, 'services:\n    web: # why\n        image: "new"\n'],
    ['services:\n  web:\n    image: old # why', IMAGE, 'services:\n  web:\n    image: "new" # why'],
    ['services: {web: {user: x}}', IMAGE, 'services: {web: {image: "new", user: x}}'],
    ['services: {web}', IMAGE, 'services: {web: {image: "new"}}'],
    ['services: {web: {build: ./a}}', ARG, 'services: {web: {build: {args: {A: "1.10"}, context: ./a}}}'],
    ['services: {web: {build: {args: [A, B=2]}}}', ARG, 'services: {web: {build: {args: ["A=1.10", B=2]}}}'],
    ['services: {web: {build: {args: !reset []}}}', ARG, 'services: {web: {build: {args: !override {A: "1.10"}}}}'],
    ['x-a: &a {}\nservices:\n  web: *a\n', IMAGE, 'x-a: &a {}\nservices:\n  web:\n    image: "new"\n    <<: *a\n'],
    [
      'services:\n  web: &a\n    user: x\n  db: *a\n',
      IMAGE,
      'services:\n  web:\n    image: "new"\n    <<: &a\n      user: x\n  db: *a\n',
    ],
    ['services: {}\n---\nservices: {}\n', IMAGE, 'services: {}\n---\nservices: {web: {image: "new"}}\n'],
  ])('%j', ([file, setting, expected]) => {
    const edited = setInText(file, [setting])
    expect(withoutNotes(edited)).toBe(expected)
    expect(clearInText(edited, ['web'])).toBe(file)
  })

  test.for(['', '\n', '# only this', '\ufeff', '{}', '---\n', '%YAML 1.1\n---\n...\n', '# sitectl undo: no note\n'])(
    'a file that held no value comes back: %j',
    (file) => {
      const edited = setInText(file, [IMAGE])
      expect(parseAllDocuments(edited).map((document) => document.toJS())).toEqual([
        { services: { web: { image: 'new' } } },
      ])
      expect(clearInText(edited, ['web'])).toBe(file)
    },
  )

  test('A, B, A gives the same file as A', () => {
    const first = setInText('services: {web: {image: mine}}', [IMAGE])
    expect(setInText(setInText(first, [{ ...IMAGE, value: 'other' }]), [IMAGE])).toBe(first)
  })

  const bomb = Array.from({ length: 12 }, (_, n) => `x-${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`)
  test.for([
    ['services:\n  - web\n', '1: services must be a map'],
    ['services:\n  web: nginx\n', '2: web must be a map'],
    ['# mine\rservices: {}\r', '1: a line ends in CR alone'],
    ['just words', '1: the file must be a map'],
    ['services:\n  web: *nothing\n', '2: *nothing refers to no complete anchor'],
    ['services: &loop\n  web: *loop\n', '2: *loop refers to no complete anchor'],
    [bomb.join('\n'), 'aliases expand to more than 8 MiB'],
  ])('refuses what cannot be edited (%#)', ([file, message]) => {
    expect(() => setInText(file, [IMAGE])).toThrow(message)
  })
})

describe('clear', () => {
  test('keeps what a person has added since', () => {
    const edited = `${setInText(undefined, [IMAGE, ARG])}    user: me\n  db: {}\n`
    expect(clearInText(edited, ['web'])).toBe('services:\n  web:\n    user: me\n  db: {}\n')
  })

  test('keeps an edit made since inside a shared map', () => {
    const file = 'services:\n  web: &a\n    user: x\n  db: *a\n'
    const change = (text) => text.replace('user: x', 'user: y')
    expect(clearInText(change(setInText(file, [IMAGE])), ['web'])).toBe(change(file))
  })

  test('first restores values written by hand, then removes them', () => {
    const file = 'services:\n  web:\n    image: mine\n    build:\n      args: [B=2]\n'
    expect(clearInText(setInText(file, [IMAGE, ARG]), ['web'])).toBe(file)
    expect(clearInText(file, ['web'])).toBeUndefined()
  })

  test.for([
    ['# mine\nservices:\n  web:\n    # why\n    image: a\n', '# mine\n    # why\n'],
    ['---\nservices:\n  web:\n    image: a\n', undefined],
    ['---\n# mine\nservices:\n  web:\n    image: a\n', '---\n# mine\nservices: {}\n'],
    ['services:\n  web:\n    build: !override\n      args: {A: 1}\n', 'services:\n  web:\n    build: !override {}\n'],
    ['services: {web: {user: x, image: a, build: {args: []}}}', 'services: {web: {user: x}}'],
  ])('by hand: %j', ([file, expected]) => {
    expect(clearInText(file, ['web'])).toBe(expected)
  })

  test.for(['services:\n  web: &a\n    image: a\n  db: *a\n', 'services:\n  web: {image: &a a}\n  db: {image: *a}\n'])(
    'takes a shared value only when every service that uses it is named: %j',
    (file) => {
      expect(() => clearInText(file, ['web'])).toThrow(/^\d: (db|\*a) would change too/)
      expect(readSettings(clearInText(file, ['web', 'db']) ?? '')).toEqual([])
    },
  )
})

test('values are read through anchors, from lists and from every document', () => {
  const file = `x-a: &a {image: "a:$$1", build: {args: [A=1=2, B]}}
services: {web: {<<: *a}, db: {image: x}}
---
services: {db: {image: !reset null, build: {args: {C: 1.10}}}}`
  expect(readSettings(file)).toEqual([
    { service: 'web', value: 'a:$1' },
    { service: 'web', arg: 'A', value: '1=2' },
    { service: 'web', arg: 'B', value: null },
    { service: 'db', value: null },
    { service: 'db', arg: 'C', value: '1.10' },
  ])
})
