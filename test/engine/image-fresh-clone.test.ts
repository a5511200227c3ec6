import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, dockerfile, idle } from '../support/stacks.js'

test('a tag that a blank variable left empty can be set', async ({ sandbox }) => {
  const site = sandbox.site({ 'compose.yaml': { services: { app: idle({ image: 'shop/app:${VERSION}' }) } } })
  await site.ok('image set --tag app=2')
  expect(await site.compose('config --images')).toBe('shop/app:2')
})

test('a built service without BASE_IMAGE points to its version arg', async ({ sandbox }) => {
  const app = built({ build: { context: 'app', args: { PHP_VERSION: '8' } } })
  const site = sandbox.site({ 'compose.yaml': { services: { app } }, 'app/Dockerfile': dockerfile() })
  expect((await site.failure('image set --tag app=9')).advice[0]).toContain('--build-arg app.PHP_VERSION=9')
})

test('clear keeps the image of a service that only the override file completes', async ({ sandbox }) => {
  const site = sandbox.site({
    'compose.yaml': { services: { app: { restart: 'always' }, db: idle() } },
    'compose.override.yaml': { services: { app: { image: 'shop-dev', build: 'app' }, db: { image: 'other' } } },
  })
  expect((await site.json('image clear')).cleared).toEqual(['db'])
  expect(site.read('compose.override.yaml')).toContain('shop-dev')
})
