/** @module-tag versions */
import { expect } from 'vitest'
import { publish } from '../support/registry.js'
import { test } from '../support/sandbox.js'
import { built, definition, idle } from '../support/stacks.js'

function siteOf(sandbox, services, files = {}) {
  return sandbox.site({ 'sitectl.yaml': definition(), 'compose.yaml': { services }, ...files })
}

test('missing images are pulled, by tag, by digest and as a base, and a second up runs nothing', async ({
  sandbox,
  skip,
}) => {
  const [tagged, pinned, base] = await Promise.all(
    ['tagged', 'pinned', 'base'].map((name) => publish(sandbox, skip, name, name)),
  )
  const site = siteOf(
    sandbox,
    {
      tagged: idle({ image: tagged.image }),
      pinned: idle({ image: `${pinned.image}@${pinned.digest}` }),
      base: built(),
    },
    { 'app/Dockerfile': `FROM ${base.image}\n` },
  )
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['build', 'up'])
  expect(await sandbox.list('container')).toEqual([])
  expect((await site.spawn('docker', ['image', 'inspect', tagged.image])).failed).toBe(true)

  expect((await site.up()).kinds).toEqual(['build', 'up'])
  for (const service of ['tagged', 'pinned', 'base']) expect(await site.exec(service, 'echo $RELEASE')).toBe(service)
  expect(await site.up()).toMatchObject({ cache: 'hit', kinds: [] })
})

test('a moved tag reaches the site after a pull, or by itself under pull_policy: always', async ({ sandbox, skip }) => {
  const { image } = await publish(sandbox, skip, 'app', 'one')
  const site = siteOf(sandbox, { app: idle({ image }) })
  const releaseAfterUp = async () => [(await site.up()).kinds.join(), await site.exec('app', 'echo $RELEASE')]
  expect(await releaseAfterUp()).toEqual(['up', 'one'])

  await publish(sandbox, skip, 'app', 'two')
  expect(await releaseAfterUp()).toEqual(['', 'one'])
  await site.ok('compose pull')
  expect(await releaseAfterUp()).toEqual(['up', 'two'])

  site.write({ 'compose.yaml': { services: { app: idle({ image, pull_policy: 'always' }) } } })
  await site.up()
  await publish(sandbox, skip, 'app', 'three')
  expect(await releaseAfterUp()).toEqual(['up', 'three'])
})

test('a service with image and build is pulled if its policy says so, and a pulled image is not built over', async ({
  sandbox,
  skip,
}) => {
  const { image } = await publish(sandbox, skip, 'app', 'pulled')
  const unpublished = image.replace(/app:1$/, 'unpublished:1')
  const compose = (pull_policy) => ({
    services: { app: built({ image, pull_policy }), other: built({ image: unpublished, pull_policy: 'missing' }) },
  })
  const recipe = (release) => ({ 'app/Dockerfile': `FROM busybox\nENV RELEASE=${release}\n` })
  const site = sandbox.site({
    'sitectl.yaml': definition({ images: ['app', 'other'].map((service) => ({ service, build_policy: 'OnChange' })) }),
    'compose.yaml': compose('missing'),
    ...recipe('one'),
  })
  const afterUp = async () => [
    (await site.up()).kinds.join(),
    ...(await Promise.all(['app', 'other'].map((service) => site.exec(service, 'echo $RELEASE')))),
  ]
  expect(await afterUp()).toEqual(['up', 'pulled', 'one'])
  expect((await site.up()).cache).toBe('hit')
  site.write(recipe('two'))
  expect(await afterUp()).toEqual(['build,up', 'pulled', 'two'])

  site.write({ 'compose.yaml': compose(undefined) })
  expect(await afterUp()).toEqual(['build,up', 'two', 'two'])
  // As if a CI job had built it, under the same project name.
  await site.compose('push app')
  site.write(recipe('three'))
  await site.up()
  await site.compose('pull app')
  expect(await afterUp()).toEqual(['up', 'two', 'three'])
  expect((await site.up()).cache).toBe('hit')
})

test('an image that the registry lacks is named, and the next up finishes once it is there', async ({
  sandbox,
  skip,
}) => {
  const { image } = await publish(sandbox, skip, 'app', 'one')
  const late = image.replace(/app:1$/, 'late:1')
  const site = siteOf(sandbox, { app: idle({ image }), late: idle({ image: late }) })
  expect(await site.failure('compose up')).toMatchObject({
    code: 'CommandFailed',
    stderr: expect.stringContaining(late),
  })

  await publish(sandbox, skip, 'late', 'one')
  expect(await site.up()).toMatchObject({ cache: 'miss', kinds: ['up'] })
})
