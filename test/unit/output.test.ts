import { stripVTControlCharacters } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { urlsOf } from '../../src/site/urls.js'
import { wrapLine } from '../../src/ui/wrap.js'

test.for([
  ['Error: one two three four five six seven', ['Error: one two three four five', '  six seven']],
  ['12. one two three four five six seven', ['12. one two three four five', '    six seven']],
  ['✓ Node   one two three four five six', ['✓ Node   one two three four', '         five six']],
  ['  → Do this: docker volume create a b c d e f g', ['  → Do this:', '    docker volume create a b c d e f g']],
  ['  → docker volume create a b c d e f g', ['  → docker volume create a b c d e f g']],
  ['   $ ./make one  two three four five six', ['   $ ./make one  two three four five six']],
  ['Start it with sitectl compose up, or not.', ['Start it with', '  sitectl compose up, or not.']],
])('%s is wrapped between words, and never inside a command', ([line, lines]) => {
  expect(wrapLine(line, 30).split('\n')).toEqual(lines)
})

test('wrapped prose fits and keeps every word, whatever its colours', () => {
  const words = fc.array(fc.tuple(fc.stringMatching(/^[A-Z]{1,12}$/), fc.boolean()), { minLength: 1, maxLength: 40 })
  const check = (parts, columns) => {
    const line = parts.map(([word, red]) => (red ? `\x1b[31m${word}\x1b[39m` : word)).join(' ')
    const wrapped = wrapLine(line, columns)
    expect(wrapped.replace(/\n +/g, ' ')).toBe(line)
    for (const each of stripVTControlCharacters(wrapped).split('\n')) expect(each.length).toBeLessThanOrEqual(columns)
  }
  fc.assert(fc.property(words, fc.integer({ min: 20, max: 100 }), check), { seed: 1 })
})

test.for([
  ['web', 443, 8000, ['https://localhost']],
  ['web', 443, 443, ['https://localhost']],
  ['web', 9000, 9443, ['https://localhost:9000']],
  ['web', 80, 3000, ['http://localhost']],
  ['web', 32443, 80, ['http://localhost:32443']],
  ['minio', 9000, 9000, ['http://localhost:9000']],
  ['php', 9000, 9000, []],
  ['mail', 1993, 993, []],
  ['git', 2222, 2222, []],
  ['app', 9229, 9229, []],
])('%s on %i:%i has the URLs %j', ([service, hostPort, containerPort, urls]) => {
  const ports = [{ hostIp: '0.0.0.0', hostPort, containerPort, protocol: 'tcp' }]
  expect(urlsOf([{ service, role: 'replica', ports }], {}).map(({ url }) => url)).toEqual(urls)
})
