import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, definition } from '../support/stacks.js'

test('OnChange follows what the Dockerfile copies, and not git', async ({ sandbox }) => {
  const dockerfile = 'FROM busybox\nARG DIR=none\nCOPY $DIR/*.txt /src/\n'
  const site = sandbox.site({
    'sitectl.yaml': definition({ images: [{ service: 'app', build_policy: 'OnChange' }] }),
    'compose.yaml': { services: { app: built({ build: { context: '.', args: { DIR: 'lib' } } }) } },
    Dockerfile: dockerfile,
    'lib/a.txt': 'a',
  })
  await site.up()
  site.write({ 'lib/notes.md': '', 'none/b.txt': '' })
  await site.git('init -q')
  expect((await site.up()).cache).toBe('hit')

  site.write({ 'lib/.b.txt': 'b' })
  expect((await site.up()).kinds).toEqual(['build', 'up'])
  expect(await site.exec('app', 'ls -A /src')).toBe('.b.txt\na.txt')
})
