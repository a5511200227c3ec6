import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, definition, idle } from '../support/stacks.js'

/** Makes the images NAME:1 and NAME:2, each with its tag in /version. */
async function twoVersions(sandbox) {
  const repository = `localhost:5000/${sandbox.name}-base`
  for (const tag of ['1', '2']) {
    const context = sandbox.site({ Dockerfile: `FROM busybox\nRUN echo ${tag} > /version\n` }, `base-${tag}`)
    await sandbox.docker('build', '-q', '-t', `${repository}:${tag}`, context.dir)
  }
  return repository
}

test.for(['managed', 'unmanaged'])('the next up runs the image that was set (%s)', async (kind, { sandbox }) => {
  const repository = await twoVersions(sandbox)
  const site = sandbox.site({
    ...(kind === 'managed' && { 'sitectl.yaml': definition() }),
    'compose.yaml': { services: { db: idle({ image: `${repository}:1` }) } },
  })
  const versionAfter = async (command) => {
    await site.ok(command)
    await site.ok('compose up')
    return site.exec('db', 'cat /version 2>/dev/null || echo none')
  }
  expect(await versionAfter('image set --tag db=2')).toBe('2')
  expect(await versionAfter('image set --image db=busybox')).toBe('none')
  expect(await versionAfter('image clear')).toBe('1')
})

test('the next up rebuilds on the base image that was set: A, B, A, and after clear', async ({ sandbox }) => {
  const repository = await twoVersions(sandbox)
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { web: built() } },
    'app/Dockerfile': `ARG BASE_IMAGE=${repository}:1\nFROM \${BASE_IMAGE}\n`,
  })
  await site.up()
  for (const [command, version] of [
    ['set --tag web=2', '2'],
    ['set --tag web=1', '1'],
    ['set --tag web=2', '2'],
    ['clear web', '1'],
  ]) {
    await site.ok(`image ${command}`)
    expect((await site.up()).kinds).toEqual(['build', 'up'])
    expect(await site.exec('web', 'cat /version')).toBe(version)
  }
  expect((await site.up()).cache).toBe('hit')
})

test('a build arg set on a fresh clone reaches the first build literally', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition({ init_artifacts: [{ path: '.env', copy_from: '.env.example' }] }),
    'compose.yaml': { services: { web: built({ env_file: '.env', hostname: '${HOST:?}' }) } },
    '.env.example': 'HOST=web\n',
    'app/Dockerfile': 'FROM busybox\nARG NOTE=default\nRUN echo "$NOTE" > /note\n',
  })
  const note = '$HOST ${HOST} # 1.10: "no"'
  await site.ok(['image', 'set', '--build-arg', `web.NOTE=${note}`])
  await site.up()
  expect(await site.exec('web', 'cat /note')).toBe(note)

  await site.ok('image clear')
  await site.up()
  expect(await site.exec('web', 'cat /note')).toBe('default')
})
