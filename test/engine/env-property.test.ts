/** @module-tag versions */
import { expect } from 'vitest'
import { assignmentsIn, withValues } from '../../src/compose/env-file.js'
import { completedContent, firstContent } from '../../src/site/artifacts/env-copy.js'
import { test } from '../support/sandbox.js'

const FILES = 150
const VALUES = [
  '',
  'x',
  'a b',
  'a#b',
  'é à',
  '"q"',
  '""',
  "''",
  "'$BASE \\' #'",
  '"a\\"\\$b\\\\"',
  '${BASE}/$$',
  'a=b:c',
  'c:\\d',
]
const LONG_VALUES = ['"one\nGEN1=two\n"', "'one\n# two\nGEN2='"]
const LITERALS = [
  '',
  'plain',
  'a b',
  ' a ',
  '$BASE',
  "it's",
  '"',
  '\\',
  '\\$x\\n\\"',
  'a\nb\r\n',
  '# a #b',
  'é€',
  '${A:?}$$',
]

/** The same numbers on every run. */
function picker(seed) {
  let state = seed
  return (list) => {
    state = (state * 48271) % 2147483647
    return list[state % list.length]
  }
}

function envText(pick, keys) {
  const lines = Array.from({ length: pick([0, 1, 3, 6, 9]) }, () => {
    const assignment = [
      pick(['', '', 'export ', '  ', '\t']),
      pick(keys),
      pick(['=', '=', '=', ' = ', ': ']),
      pick(pick([VALUES, VALUES, VALUES, LONG_VALUES])),
      pick(['', '', '', ' ', ' # note', "  # it's"]),
    ].join('')
    return pick([assignment, assignment, assignment, '', '# GEN1="no', '#A=1'])
  })
  const text = ['BASE=base', ...lines].join('\n') + pick(['', '\n', '\n', '\n\n'])
  return pick(['', '', '\uFEFF']) + text.replaceAll('\n', pick(['\n', '\r\n']))
}

test('Compose reads every key that sitectl did not touch as before, and the others as they were meant', async ({
  sandbox,
}) => {
  const pick = picker(20_240_917)
  const site = sandbox.site()
  const artifact = (path, copy_from) => ({ path, file: site.path(path), copy_from, generate: ['GEN1', 'GEN2'] })
  const cases = Array.from({ length: FILES }, (_, index) => {
    const [before, example, copy, completed, set] = ['before', 'example', 'copy', 'completed', 'set'].map(
      (name) => `${name}${index}`,
    )
    const content = envText(pick, ['A', 'B', 'c.d', 'GEN1', 'GEN2'])
    const literals = { A: pick(LITERALS), NEW: pick(LITERALS) }
    site.write({ [before]: content, [example]: envText(pick, ['A', 'GEN1', 'NEW', 'NEWER']) })
    site.write({ [copy]: firstContent(artifact(copy, before), site.dir) })
    site.write({
      [copy]: completedContent(artifact(copy, before), site.dir, []),
      [completed]: completedContent(artifact(before, example), site.dir, ['NEW', 'NEWER']),
      [set]: withValues(Buffer.from(content), literals),
    })
    return { content, literals, files: [before, example, copy, completed, set] }
  })
  const services = cases.flatMap(({ files }) => files).map((file) => [file, { image: 'busybox', env_file: file }])
  site.write({ 'compose.yaml': { services: Object.fromEntries(services) } })
  const model = JSON.parse((await site.compose('config --format json')).replaceAll('$$', '$'))

  const random = expect.stringMatching(/^[0-9a-f]{64}$/)
  for (const { content, literals, files } of cases) {
    const [before, example, copy, completed, set] = files.map((file) => model.services[file].environment)
    const assignments = assignmentsIn(Buffer.from(content))
    // Compose takes the comment in "KEY= # note" for the value.
    const filled = (key) => (/^(# |$)/.test(before[key] ?? '') ? random : before[key])
    const message = JSON.stringify(content)
    expect(Object.fromEntries(assignments.map(({ key, value }) => [key, value])), message).toEqual(before)
    expect(copy, message).toEqual({ ...before, GEN1: random, GEN2: random })
    expect(completed, message).toEqual({
      ...before,
      GEN1: filled('GEN1'),
      GEN2: filled('GEN2'),
      NEW: example.NEW,
      NEWER: example.NEWER,
    })
    expect(set, message).toEqual({ ...before, ...literals })
  }
})
