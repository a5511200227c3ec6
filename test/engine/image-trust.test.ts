import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, definition, dockerfile, idle } from '../support/stacks.js'

const onChange = (...services) => services.map((service) => ({ service, build_policy: 'OnChange' }))

test('OnChange follows a base image: a local one, that of another service, and an unlisted service: context', async ({
  sandbox,
}) => {
  const [local, sibling] = [`${sandbox.name}:local`, `${sandbox.name}:sibling`]
  const site = sandbox.site({
    'sitectl.yaml': definition({ images: onChange('app', 'sibling') }),
    'compose.yaml': {
      services: {
        app: built({ build: { context: 'app', additional_contexts: { tools: 'service:tools' } } }),
        sibling: built({ build: 'sibling', image: sibling, scale: 0 }),
        tools: built({ build: 'tools', scale: 0 }),
      },
    },
    'local/Dockerfile': dockerfile('one'),
    'sibling/Dockerfile': `FROM ${local}\n`,
    'tools/Dockerfile': 'FROM busybox\nCOPY tool /\n',
    'tools/tool': 'a',
    'app/Dockerfile': `FROM ${sibling}\nCOPY --from=tools /tool /\n`,
  })
  const buildLocal = () => sandbox.docker('build', '-t', local, site.path('local'))
  await buildLocal()
  await site.up()
  expect((await site.up()).cache).toBe('hit')

  site.write({ 'local/Dockerfile': dockerfile('two') })
  await buildLocal()
  expect((await site.up()).causes).toContain(`${local}, a base image of sibling, changed`)
  site.write({ 'tools/tool': 'b' })
  expect((await site.up()).causes).toContain('app: tools/tool changed')
  expect(await site.exec('app', 'cat /built /tool')).toBe('two\nb')
  expect((await site.up()).cache).toBe('hit')
})

test('mount points and data folders in a build context are no change, and a real change is named', async ({
  sandbox,
}) => {
  const volumes = ['.:/app', '/app/node_modules', '/app/var/cache', './logs:/logs', './conf:/app/app.conf', './db:/db']
  const site = sandbox.site({
    'sitectl.yaml': definition({
      images: onChange('app'),
      data_folders: ['db'],
      init_artifacts: [{ path: 'conf', copy_from: 'conf.example' }],
    }),
    'compose.yaml': { services: { app: built({ build: '.', volumes }) } },
    Dockerfile: 'FROM busybox\nCOPY . /app\n',
    'conf.example': 'x',
    'db/.gitkeep': '',
    'lib/a': 'a',
  })
  const first = await site.up()
  expect(first.conditions.map(({ status }) => status)).toEqual(['True', 'True', 'True', 'True'])
  await site.exec('app', 'echo row > /db/rows')
  expect((await site.up()).cache).toBe('hit')

  site.remove('lib/a')
  expect((await site.reconcile('--dry-run')).causes).toContain('app: lib/a was deleted')
  site.write({ 'lib/a': 'a', 'lib/b': '', 'lib/c': '' })
  expect((await site.reconcile('--dry-run')).causes).toContain('app: lib/b is new (and 1 more)')
})

test('two checkouts that build under one name each run their own code', { tags: 'versions' }, async ({ sandbox }) => {
  const image = `${sandbox.name}:dev`
  const [one, two] = ['one', 'two'].map((name) =>
    sandbox.site(
      {
        // A build command of the definition's may rely on the name, so the second checkout gets none of its own.
        'sitectl.yaml': definition({ docker_compose_build: [`docker build -t ${image} app`] }),
        'compose.yaml': { services: { app: built({ image, environment: ['V'] }) } },
        'app/Dockerfile': 'FROM busybox\nCOPY main /\n',
        'app/main': name,
      },
      `${sandbox.name}-${name}`,
    ),
  )
  await one.up()
  expect((await two.up()).causes).toContain(`another checkout built ${image}`)
  expect(await two.exec('app', 'cat /main')).toBe('two')
  for (const site of [one, two]) expect((await site.up()).cache).toBe('hit')

  // Compose will recreate the container, from whichever image has the name.
  expect((await one.up({ env: { V: 'new' } })).kinds).toEqual(['build', 'up'])
  expect(await one.exec('app', 'cat /main; echo $V')).toBe('onenew')
})

test('an absent image that may not be pulled is not available', async ({ sandbox }) => {
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': { services: { app: idle({ image: `${sandbox.name}:absent`, pull_policy: 'never' }) } },
  })
  const { conditions } = JSON.parse((await site.run('status --json')).stdout)
  expect(conditions.find(({ type }) => type === 'ImagesAvailable')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('pull_policy never'),
  })
})
