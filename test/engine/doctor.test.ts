import { symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { nodeCheck } from '../../src/inspect/doctor.js'
import { dockerShim } from '../support/docker-doubles.js'
import { offlineTest, test } from '../support/sandbox.js'

async function troubles(folder, env) {
  const { exitCode, stdout } = await folder.run('doctor --json', { env })
  const found = JSON.parse(stdout).checks.filter(({ status }) => status !== 'ok')
  for (const { status, fix } of found) expect(fix.length > 0).toBe(status !== 'skipped')
  return [exitCode, ...found.map(({ name, status }) => `${name} ${status}`)]
}

test('a working machine passes, and nothing is written', { tags: 'versions' }, async ({ sandbox }) => {
  const root = sandbox.site({}, '.')
  const { stdout } = await root.ok('doctor')
  expect(stdout).toContain(await sandbox.docker('version', '--format', '{{.Server.Version}}'))
  expect(stdout).toMatch(/✓ Plugins +drupal-example [\d.]+ \(bundled\)/)
  expect(root.files()).toEqual(['home'])
})

test('a stopped daemon and an old Compose are each named', async ({ sandbox }) => {
  const site = sandbox.site()
  expect(await troubles(site, { DOCKER_HOST: `unix://${site.path('none.sock')}` })).toEqual([1, 'Daemon error'])
  const env = dockerShim(sandbox, '[ "$1" = compose ] && echo 2.20.0 && exit')
  expect(await troubles(site, env)).toEqual([1, 'Compose error'])
})

test.for([
  ['2.40.2', 'v0.13.1+ds1', [1, 'Buildx error']],
  ['dev', 'v0.0.0', [1, 'Buildx error']],
  ['2.40.1', 'v0.13.1+ds1', [0]],
  ['5.5.1', 'v0.17.0-desktop.1', [0]],
])('Compose %s with Buildx %s', async ([compose, buildx, found], { sandbox }) => {
  const script = `case $1 in compose) echo ${compose}; exit;; buildx) echo github.com/docker/buildx ${buildx}; exit;; esac`
  expect(await troubles(sandbox.site(), dockerShim(sandbox, script))).toEqual(found)
})

offlineTest('without Docker, what needs it is skipped', async ({ sandbox }) => {
  const site = sandbox.site()
  symlinkSync(process.execPath, site.path('node'))
  symlinkSync('/bin/sh', site.path('sh'))
  expect(await troubles(site, { PATH: site.dir })).toEqual([1, 'Docker error', 'Compose skipped', 'Daemon skipped'])
})

test('an unusable cache is a warning; unusable data, damaged contexts and a broken plugin are errors', async ({
  sandbox,
}) => {
  const site = sandbox.site({ file: '', 'config/config.json': '{', 'bin/sitectl-bad': '#!/bin/sh\nexit 1\n' })
  expect(await troubles(site, { SITECTL_CACHE_DIR: site.path('file/cache') })).toEqual([0, 'Cache folder warning'])
  const env = {
    SITECTL_DATA_DIR: site.path('file'),
    SITECTL_CONFIG_DIR: site.path('config'),
    PATH: `${site.path('bin')}:${sandbox.env.PATH}`,
  }
  expect(await troubles(site, env)).toEqual([1, 'Data folder error', 'Contexts error', 'Plugin bad error'])
})

offlineTest('Node is compared by number', () => {
  expect(['18.20.8', '20.9.0', '20.20.0', '24.1.0'].map((each) => nodeCheck(each).status)).toEqual([
    'error',
    'error',
    'ok',
    'ok',
  ])
})
