import { expect } from 'vitest'
import { checkoutAt } from '../../src/state/checkout.js'
import { chooseComposeFiles } from '../../src/workflows/adopt/compose-files.js'
import { offlineTest as test } from '../support/sandbox.js'

const stack = { services: { app: { image: 'busybox' } } }
const stacks = (...paths) => Object.fromEntries(paths.map((path) => [path, stack]))
const readme = (command) => ({ 'README.md': `# Shop\r\n## Quick start\r\n~~~\r\n${command}\r\n~~~\r\n` })

test.for([
  [stacks('compose.yaml', 'docker/compose.yaml'), undefined],
  [{ 'compose.yaml.example': 'services: {}' }, undefined],
  [
    { ...stacks('stack.yml', 'tests/compose.yaml'), 'config/services.yaml': { services: { mailer: { class: 'A' } } } },
    ['stack.yml'],
  ],
  [stacks('docker/compose.yaml', 'docker/compose.s3.yaml', 'deploy/prod/compose.yaml'), ['docker/compose.yaml']],
  [stacks('compose.dev.yml', 'compose.big.yml'), ['compose.dev.yml']],
  [
    { ...stacks('a.yml', 'b.yml', 'c.yml'), ...readme('docker-compose -f b.yml \\\r\n  -f c.yml up -d') },
    ['b.yml', 'c.yml'],
  ],
  [{ ...stacks('a.yml'), '.env': 'COMPOSE_FILE=a.yml' }, ['a.yml']],
])('the Compose files among %j', ([files, expected], { sandbox }) => {
  expect(chooseComposeFiles(checkoutAt(sandbox.site(files).dir), []).listed).toEqual(expected)
})

test("of several that fit equally, the choice is the user's", ({ sandbox }) => {
  const site = sandbox.site(stacks('a/compose.yaml', 'b/compose.yaml'))
  const choose = (...typed) => chooseComposeFiles(checkoutAt(site.dir), typed)
  expect(() => choose()).toThrow(expect.objectContaining({ details: ['a/compose.yaml', 'b/compose.yaml'] }))
  expect(choose(site.path('b/compose.yaml')).listed).toEqual(['b/compose.yaml'])
  expect(() => choose(site.path('c.yaml'))).toThrow('is not a file')
  expect(() => choose(sandbox.site(stacks('a.yml'), 'other').path('a.yml'))).toThrow('is outside')
})
