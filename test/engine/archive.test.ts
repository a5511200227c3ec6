import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { emptyFolder, isVolumeEmpty } from '../../src/docker/archive.js'
import { withEngine } from '../../src/docker/engine.js'
import { test } from '../support/sandbox.js'

test('a volume is empty until it holds anything, and looking creates and leaves nothing', async ({ sandbox }) => {
  const target = { dir: sandbox.root, env: sandbox.env }
  const isEmpty = () => withEngine(target, (engine) => isVolumeEmpty(engine, target, sandbox.name))
  const run = (script) => sandbox.docker('run', '--rm', '-v', `${sandbox.name}:/v`, 'busybox', 'sh', '-c', script)
  expect([await isEmpty(), await sandbox.list('volume')]).toEqual([true, []])
  await run('chown 3000000 /v')
  expect(await isEmpty()).toBe(true)
  await run('touch /v/.hidden')
  expect(await isEmpty()).toBe(false)
  await run('truncate -s 100G /v/.a')
  expect(await isEmpty()).toBe(false)
  await sandbox.docker('volume', 'rm', sandbox.name)
})

test('emptying a folder deletes what a container owns, and follows no link', async ({ sandbox }) => {
  const site = sandbox.site({ 'kept/file': 'kept', 'my dätä, 1:2/.hidden': '' })
  const script = `cd /s/my*; mkdir -p a/b; touch a/b/c; ln -s ../kept near; ln -s ${site.dir}/kept far; chown -Rh 70 a; chmod 0 a`
  await sandbox.docker('run', '--rm', '-v', `${site.dir}:/s`, 'busybox', 'sh', '-c', script)
  await emptyFolder({ dir: sandbox.root, env: sandbox.env }, site.path('my dätä, 1:2'))
  expect([readdirSync(site.path('my dätä, 1:2')), site.read('kept/file')]).toEqual([[], 'kept'])

  const fromInside = emptyFolder({ dir: site.path('kept'), env: sandbox.env }, site.dir)
  await expect(fromInside).rejects.toMatchObject({ code: 'NotDataFolder' })
  expect(site.read('kept/file')).toBe('kept')
})
