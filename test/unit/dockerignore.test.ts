import { relative } from 'node:path'
import { expect } from 'vitest'
import { walk } from '../../src/lib/file-tree.js'
import { contextFilter } from '../../src/site/images/dockerignore.js'
import { offlineTest as test } from '../support/sandbox.js'

const FILES = [
  'README.md',
  'README-secret.md',
  'notes.md',
  'tempa',
  'a/temp.txt',
  'a/b/temp.txt',
  'a/b/main.go',
  'UP/x',
  '#x',
]

function excluded(sandbox, files, classic = false) {
  const context = sandbox.site({ ...Object.fromEntries(FILES.map((name) => [name, ''])), ...files })
  const seen = [...walk(context.dir, contextFilter(context.dir, context.path('Dockerfile'), classic))]
  return FILES.filter((name) => !seen.some(({ path }) => relative(context.dir, path) === name))
}

// The rules are those of Docker's page on build contexts.
test.for([
  ['*/temp*', ['a/temp.txt']],
  ['*/*/temp*', ['a/b/temp.txt']],
  ['temp?', ['tempa']],
  ['**/*.go', ['a/b/main.go']],
  ['*.txt', []],
  ['/a/b/', ['a/b/temp.txt', 'a/b/main.go']],
  ['  ./a/../tempa  ', ['tempa']],
  ['#x', []],
  ['up', []],
  ['*.md\n!README*.md\nREADME-secret.md', ['README-secret.md', 'notes.md']],
  ['*.md\nREADME-secret.md\n!README*.md', ['notes.md']],
  ['a\n!a/b/main.go', ['a/temp.txt', 'a/b/temp.txt']],
  ['a\n!**/*.go', ['a/temp.txt', 'a/b/temp.txt']],
  ['a\n!/a/*/main.go', ['a/temp.txt', 'a/b/temp.txt']],
  ['\uFEFFtempa\r\nnotes.md\r\n', ['notes.md', 'tempa']],
])('%j leaves out %j', ([rules, expected], { sandbox }) => {
  expect(excluded(sandbox, { '.dockerignore': rules })).toEqual(expected)
})

test("a Dockerfile's own ignore file wins, except with the classic builder", ({ sandbox }) => {
  const files = { '.dockerignore': 'tempa\nREADME.md', 'Dockerfile.dockerignore': 'tempa\nnotes.md' }
  expect(excluded(sandbox, files)).toEqual(['notes.md', 'tempa'])
  expect(excluded(sandbox, files, true)).toEqual(['tempa'])
})
