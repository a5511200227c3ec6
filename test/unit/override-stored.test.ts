// Override files that `image set` of the first release wrote. They end in .txt so that no formatter changes them.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { clearInText, editedServices, readSettings, setInText } from '../../src/compose/local-settings/images.js'

const sample = (name) => readFileSync(new URL(`../stored/override-1-${name}.txt`, import.meta.url), 'utf8')
const source = (text) => ({ path: 'file', text })
const clearAll = (text) => clearInText(source(text), editedServices(source(text)))

test('every value is read', () => {
  expect(readSettings(source(sample('edited')))).toEqual([
    { service: 'cache', value: 'cache:2' },
    { service: 'db', value: 'db:11.4' },
    { service: 'web', arg: 'MODE', value: 'a$b' },
    { service: 'worker', arg: 'BASE_IMAGE', value: 'php:9' },
    { service: 'worker', arg: 'MODE', value: 'debug' },
    { service: 'api', arg: 'BASE_IMAGE', value: 'php:9' },
    { service: 'tool', arg: 'MODE', value: 'dev' },
  ])
})

test.for([
  ['as written', (text) => text],
  ['with CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['with a line added since', (text) => text.replace(/( +)user: .*/, '$&\n$1hostname: mine')],
])('the earlier values return: %s', ([, change]) => {
  expect(clearAll(change(sample('edited')))).toBe(change(sample('before')))
})

test('services clear one by one, together with values that were set since', () => {
  let text = setInText(source(sample('edited')), [{ service: 'db', value: 'db:12' }])
  text = clearInText(source(text), ['db'])
  expect(readSettings(source(text)).slice(0, 2)).toEqual([
    { service: 'cache', value: 'cache:2' },
    { service: 'db', value: 'db:10' },
  ])
  for (const service of ['web', 'tool', 'cache', 'worker', 'api']) text = clearInText(source(text), [service])
  expect(text).toBe(sample('before'))
})

test('a file that was created for the values goes with them', () => {
  expect(clearAll(sample('created'))).toBeUndefined()
})
