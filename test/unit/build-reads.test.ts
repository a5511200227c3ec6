import { symlinkSync } from 'node:fs'
import { expect, test as plainTest } from 'vitest'
import { fingerprintBuildFiles } from '../../src/site/images/build-files.js'
import { baseImagesOf } from '../../src/site/images/build-reads.js'
import { recipeOf } from '../../src/site/images/build-recipe.js'
import { offlineTest as test } from '../support/sandbox.js'

const ALL = ['a', 'a b', '.hidden', 'lib/one.js', 'lib/two.css', 'lib/deep/three.js']
const LIB = ALL.filter((name) => name.startsWith('lib/'))
const FILES = [...ALL, '.git/HEAD', '.git/refs/x', 'lib/.git', '../other/x', '../other/y']
const OTHER = ['../other/x', '../other/y']

/** The files whose edit OnChange notices. */
function watched(sandbox, dockerfile, { files = {}, named, prepare, request, ...more } = {}) {
  const site = sandbox.site(
    { ...Object.fromEntries(FILES.map((name) => [name, ''])), Dockerfile: dockerfile, ...files },
    'app',
  )
  prepare?.(site)
  const build = { context: site.dir, additional_contexts: named && { [named]: site.path('../other') }, ...more }
  const look = () => fingerprintBuildFiles({ checkoutDir: site.dir, build, classicBuilder: false, ...request }, {})
  expect(look().doubt).toBeUndefined()
  return FILES.filter((name) => {
    const before = look().content
    site.write({ [name]: 'edited' })
    return look().content !== before
  })
}

test.for([
  ['RUN true', []],
  ['COPY . /src', ALL],
  ['copy --chown=1:1 --link ./a /lib/ ../.hidden /src/', ['a', '.hidden', ...LIB]],
  ['ADD a https://example.com/lib /src/', ['a']],
  ['COPY ["a b", "lib/deep", "/src/"]', ['a b', 'lib/deep/three.js']],
  ['COPY a \\\r\n  # why\r\n  .hidden /src/\r\n', ['a', '.hidden']],
  ['COPY l?b/*.js [a-c] absent* /src/', ['a', 'lib/one.js']],
  ['COPY * /src/', ALL],
  ['COPY --parents lib/**/*.js /src/', LIB],
  ['COPY .git/HEAD . /src/', [...ALL, '.git/HEAD']],
  ['RUN --mount=source=.git,target=/g true', ['.git/HEAD', '.git/refs/x']],
  ['RUN --mount=type=bind,src=a,target=/a --mount=type=cache,target=/c true', ['a']],
  ['RUN --mount=target=/src true', ALL],
  ['COPY <<EOF a /src/\nCOPY . /\nEOF\nRUN <<-"END" sh\n\tFROM x\n\tEND\nCOPY .hidden /', ['a', '.hidden']],
  ['ARG D=lib\nENV F="$D/one.js"\nCOPY ${F} /', ['lib/one.js']],
  ['ARG D\nCOPY ${D:-a} /', ['a']],
  ['ENV F a b\nCOPY $F /', ['a b']],
  ['RUN echo "a <<X b" $((1 << 2))\nCOPY a /\nRUN <<X\nX', ['a']],
  ['RUN --mount="source=a b,target=/a" true', ['a b']],
  ['ONBUILD COPY . /src', []],
  ['COPY --from=alpine . /', []],
])('%j reads %j', ([lines, expected], { sandbox }) => {
  expect(watched(sandbox, `FROM busybox\n${lines}`)).toEqual(expected)
})

test.for([
  'FROM busybox\nCOPY $SET_BY_THE_IMAGE /',
  'FROM busybox\nARG TARGETARCH\nCOPY $TARGETARCH /',
  'FROM busybox\nARG A=xa\nCOPY ${A#x} /',
  `FROM busybox\nRUN --mount='"source=a,b",target=/a' true`,
  'FROM busybox\nINCLUDE more',
  'FROM busybox AS base\nONBUILD COPY a /\nFROM base',
  'FROM node:onbuild',
  '',
])('%j may read anything', (dockerfile, { sandbox }) => {
  expect(watched(sandbox, dockerfile, { named: 'other' })).toEqual([...ALL, ...OTHER])
})

const STAGES = `\ufeffARG LAST=two
FROM busybox AS One
COPY a /
FROM busybox AS two
COPY .hidden /
FROM busybox AS three
COPY --from=0 / /
COPY --from=two x /
FROM $LAST
`

test.for([
  [{}, ['.hidden']],
  [{ args: { LAST: 'one' } }, ['a']],
  [{ target: 'ONE' }, ['a']],
  [{ target: 'three' }, ['a', '.hidden']],
  [{ target: 'three', named: 'two' }, ['a', '../other/x']],
  [{ named: 'two' }, OTHER],
  [{ named: 'unused' }, ['.hidden']],
  [{ dockerfile_inline: 'FROM busybox\nCOPY lib /' }, LIB],
  [{ request: { baseHasOnbuild: true } }, ALL],
])('with %j, the stages read %j', ([options, expected], { sandbox }) => {
  expect(watched(sandbox, STAGES, options)).toEqual(expected)
})

test('the escape directive chooses what continues a line', ({ sandbox }) => {
  const dockerfile = '# syntax=docker/dockerfile:1\r\n# escape=`\r\nFROM busybox\nWORKDIR c:\\\nCOPY a `\n .hidden /'
  expect(watched(sandbox, dockerfile)).toEqual(['a', '.hidden'])
})

test('.dockerignore applies below a source', ({ sandbox }) => {
  const files = { '.dockerignore': 'a\nlib\n!lib/deep/*.js' }
  expect(watched(sandbox, 'FROM busybox\nCOPY a lib /', { files })).toEqual(['lib/deep/three.js'])
})

test('a source that is a link can lead anywhere in the context', ({ sandbox }) => {
  const prepare = (site) => symlinkSync('lib', site.path('link'))
  expect(watched(sandbox, 'FROM busybox\nCOPY link/one.js /', { prepare })).toContain('lib/one.js')
})

test('a new match of a wildcard is a change, and is named', ({ sandbox }) => {
  const site = sandbox.site({ dockerfile: 'FROM busybox\nCOPY *.json /' })
  const build = { context: site.dir, dockerfile: 'Dockerfile' }
  const look = () => fingerprintBuildFiles({ checkoutDir: site.dir, build, classicBuilder: false }, {})
  const [before, recipe] = [look(), recipeOf(build)]
  site.write({ 'new.json': '', 'new.txt': '' })
  expect(look().content).not.toBe(before.content)
  expect(look().newest.path).toBe(site.path('new.json'))

  site.write({ dockerfile: 'FROM alpine' })
  expect(recipeOf(build)).not.toBe(recipe)
})

plainTest('the base images are those of the stages that are needed', () => {
  const dockerfile_inline = `ARG TAG=1
FROM unused AS skipped
FROM --platform=$BUILDPLATFORM acme/base:\${TAG} AS base
RUN --mount=from=tools,target=/t true
FROM scratch
COPY --from=base / /
COPY --from=composer:2 / /
COPY --from=replaced / /
COPY --from=sibling / /`
  const additional_contexts = { replaced: 'docker-image://alpine:3', sibling: 'service:web' }
  expect(baseImagesOf({ context: '/x', dockerfile_inline, args: { TAG: '2' }, additional_contexts }).sort()).toEqual([
    'acme/base:2',
    'alpine:3',
    'composer:2',
    'tools',
  ])
})
