import { expect, test } from 'vitest'
import { describeIssue } from '../../src/lib/schema-issues.js'
import { artifactsSchema } from '../../src/plugins/artifact-schema.js'

const env = (...generate) => ({ path: '.env', copy_from: '.env.example', generate })
const certificate = (more) => ({ path: 'a.pem', value_from: 'localcertificate', key_path: 'a.key', ...more })

function problemOf(artifact) {
  const { error } = artifactsSchema.safeParse([artifact], { reportInput: true })
  return error && describeIssue(artifactsSchema, error.issues).problem
}

test.for([
  [env('A', { key: 'A' }), '[0].generate[1] repeats a key'],
  [env('A B'), '[0].generate[0] must be the name of a variable'],
  [env({ key: 'A', formt: 'hex' }), 'Did you mean "format"'],
  [env({ key: 'A', format: 'base32' }), 'format must be one of hex, base64, base64url'],
  [env({ key: 'A', bytes: '0' }), 'bytes must be at least 1'],
  [env({ key: 'A', bytes: 'many' }), 'bytes must be a'],
  [env({ key: 'A', same_as: 'B' }), 'same_as must be another key in this list'],
  [env({ key: 'A', same_as: 'B' }, { key: 'B', same_as: 'A' }), 'same_as must be another key in this list'],
  [env('A', { key: 'B', same_as: 'A', prefix: 'x' }), 'takes no format, bytes or prefix'],
  [{ path: 'a', value_from: 'RandomSecret', generate: ['A'] }, 'generate is for an env file'],
  [{ path: 'a', hosts: ['localhost'] }, 'only with value_from: LocalCertificate'],
  [certificate({ key_path: undefined }), 'needs key_path'],
  [certificate({ key_path: './a.pem' }), 'key_path must be a file of its own'],
  [certificate({ key_path: '../a.key' }), 'inside the checkout'],
  [certificate({ hosts: [] }), 'hosts must not be empty'],
  ...['example.com', 'mylocalhost', 'https://a.test', 'a.test:443', '10.0.0.1', '127.0.0.1:443', 'a.*.test'].map(
    (host) => [certificate({ hosts: [host] }), 'hosts[0] must be a local name'],
  ),
])('%j is refused', ([artifact, problem]) => {
  expect(problemOf(artifact)).toContain(problem)
})

test('a number may arrive as text, and a word in any letter case', () => {
  const parsed = artifactsSchema.parse([env({ key: 'A', bytes: '16', format: 'Base64' }), certificate()])
  expect(parsed).toEqual([
    env({ key: 'A', bytes: 16, format: 'base64' }),
    certificate({ value_from: 'LocalCertificate' }),
  ])
})
