import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { parse } from 'yaml'
import { checkNoSecretIsBaked, missingIgnoreLines } from '../../src/site/images/baked-secrets.js'
import { offlineTest as test } from '../support/sandbox.js'

const COPY_ALL = 'FROM busybox\nCOPY . /app'

function failureOf(site, builds, secrets = ['secrets/password'], classic = false) {
  try {
    checkNoSecretIsBaked(
      site.dir,
      listOf(site, builds),
      secrets.map((name) => site.path(name)),
      classic,
    )
    return undefined
  } catch (error) {
    expect(error.code).toBe('SecretInBuildContext')
    return error
  }
}

function listOf(site, builds) {
  return Object.entries(builds).map(([service, build]) => ({ service, build: { context: site.dir, ...build } }))
}

test.for([
  ['COPY . /app', true],
  ['ADD secrets /app', true],
  ['COPY * /app/', true],
  ['COPY secrets/* /app/', true],
  ['COPY --exclude=*.md . /app', true],
  ['ONBUILD COPY . /app\nFROM first', true],
  ['COPY . /app\nFROM busybox\nCOPY --from=first /app /app', true],
  ['COPY . /app\nFROM busybox', false],
  ['COPY src *.json secrets/other /app/', false],
  ['COPY --exclude=secrets . /app', false],
  ['COPY secrets/password /app', false],
  ['COPY . secrets/password* /app/', false],
  ['RUN --mount=target=/app true', false],
])('%j is stopped: %s', ([lines, stopped], { sandbox }) => {
  const site = sandbox.site({ Dockerfile: `FROM busybox AS first\n${lines}` })
  expect(failureOf(site, { app: {} }) !== undefined).toBe(stopped)
})

test('one error names every service, file and line, and those lines settle it', ({ sandbox }) => {
  const site = sandbox.site({
    Dockerfile: COPY_ALL,
    '.dockerignore': 'secrets\r\n!secrets/password\r\n',
    'own.Dockerfile': COPY_ALL,
    'own.Dockerfile.dockerignore': 'conf',
    'web/Dockerfile': 'FROM busybox\nCOPY --from=conf . /',
  })
  const builds = {
    app: {},
    own: { dockerfile: 'own.Dockerfile' },
    web: { context: site.path('web'), additional_contexts: { conf: site.path('conf') } },
    remote: { context: 'https://example.com/a.git' },
  }
  const secrets = ['secrets/password', 'conf/#clé [1]']
  const { details, advice } = failureOf(site, builds, secrets)
  expect(details).toEqual([
    'app would copy secrets/password, conf/#clé [1]',
    'own would copy secrets/password',
    'web would copy conf/#clé [1]',
  ])
  expect(advice).toEqual([
    'Add this line to the end of .dockerignore: /secrets/password',
    'Add this line to the end of .dockerignore: /conf/#clé \\[1]',
    'Add this line to the end of own.Dockerfile.dockerignore: /secrets/password',
    'Add this line to the end of conf/.dockerignore: /#clé \\[1]',
  ])
  for (const [, file, line] of advice.map((each) => /end of (\S+): (.*)/.exec(each)))
    site.write({ [file]: `${site.has(file) ? site.read(file) : ''}\n${line}` })
  expect(failureOf(site, builds, secrets)).toBeUndefined()
})

test("the classic builder does not read a Dockerfile's own ignore file", ({ sandbox }) => {
  const site = sandbox.site({ Dockerfile: COPY_ALL, 'Dockerfile.dockerignore': 'secrets' })
  expect(failureOf(site, { app: {} })).toBeUndefined()
  expect(failureOf(site, { app: {} }, undefined, true).advice[0]).toContain(' .dockerignore: /secrets/password')
})

test('no line is proposed that would break another build', ({ sandbox }) => {
  const site = sandbox.site({ Dockerfile: COPY_ALL })
  const builds = { app: {}, db: { dockerfile_inline: 'FROM busybox\nCOPY secrets/password /' } }
  expect(failureOf(site, builds).advice).toEqual([expect.stringContaining('the build of db asks for it by name')])
  expect(missingIgnoreLines(listOf(site, builds), [site.path('secrets/password')])).toEqual([])
})

test('a context behind a link is the same folder', ({ sandbox }) => {
  const site = sandbox.site({ 'app/Dockerfile': COPY_ALL })
  symlinkSync('app', site.path('link'))
  expect(failureOf(site, { app: { context: site.path('link') } }, ['app/password']).advice).toEqual([
    'Add this line to the end of link/.dockerignore: /password',
  ])
})

test.for(['examples/hello', 'scaffold/template', 'plugins/drupal-example/template'])(
  'the secrets of %s are in no build context',
  (path) => {
    const dir = fileURLToPath(new URL(`../../${path}`, import.meta.url))
    const { services, secrets } = parse(readFileSync(join(dir, 'compose.yaml'), 'utf8'))
    const builds = Object.entries(services).flatMap(([service, { build }]) =>
      build ? [{ service, build: { context: join(dir, build.context ?? build) } }] : [],
    )
    expect(builds).toHaveLength(1)
    expect(
      missingIgnoreLines(
        builds,
        Object.values(secrets).map(({ file }) => join(dir, file)),
      ),
    ).toEqual([])
  },
)
