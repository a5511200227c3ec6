import { existsSync, readdirSync, symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { packageSourceOf } from '../../src/plugins/package-source.js'
import { npmRegistry, tarball } from '../support/npm-registry.js'
import { offlineTest as test } from '../support/sandbox.js'

const pluginFile = (name, description = '') => ({
  'plugin.yaml': { name, description, create_definitions: [{ name: 'default' }] },
})
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]))
const scriptsThatTouch = (file) =>
  Object.fromEntries(
    ['preinstall', 'install', 'postinstall', 'prepare', 'prepack'].map((name) => [name, `touch ${file}`]),
  )
const listed = async (home) =>
  (await home.json('plugins')).plugins
    .filter(({ source }) => source !== 'bundled')
    .map(({ name, source, description }) => `${name} ${source} ${description}`.trim())
const dataFiles = ({ state }) => readdirSync(state.data, { recursive: true }).sort()

test.for([
  ['wiki', 'sitectl-wiki', 'latest'],
  ['wiki@^1.2', 'sitectl-wiki', '^1.2'],
  ['sitectl-wiki@next', 'sitectl-wiki', 'next'],
  ['@acme/wiki', '@acme/wiki', 'latest'],
  ['npm:acme-wiki@2', 'acme-wiki', '2'],
])('%s means the package %s', ([typed, name, tag]) => {
  expect(packageSourceOf(typed)).toEqual({ kind: 'registry', name, tag })
})

test.for(['', 'acme/wiki', 'github:acme/wiki', 'wiki@npm:other', 'wiki@../folder', '--global'])(
  '"%s" is no package',
  (typed) => {
    expect(() => packageSourceOf(typed)).toThrow("is not a plugin's name")
  },
)

test('a plugin installs and updates by name, and no script runs', { tags: 'versions' }, async ({ sandbox }) => {
  const home = sandbox.site()
  const { publish, asked } = await npmRegistry(sandbox)
  const scripts = scriptsThatTouch(home.path('ran'))
  const wiki = { name: 'sitectl-wiki', scripts, dependencies: { helper: '^1.0.0' } }
  await publish({ name: 'wiki', version: '1.0.0', scripts })
  await publish({ name: 'helper', version: '1.0.0', scripts })
  await publish({ ...wiki, version: '1.0.0' }, pluginFile('wiki', 'first'))
  await home.ok('plugins install wiki')
  expect(asked).not.toContain('/wiki')
  expect(await home.json('plugins inspect wiki')).toMatchObject([
    { name: 'sitectl-wiki', version: '1.0.0', source: 'installed', deps: { helper: { version: '1.0.0' } } },
  ])

  await publish({ ...wiki, version: '1.1.0' }, pluginFile('wiki', 'second'))
  expect((await home.json('plugins update')).plugins).toEqual([{ name: 'sitectl-wiki', from: '1.0.0', to: '1.1.0' }])
  await publish({ ...wiki, version: '1.2.0' }, { 'plugin.yaml': 'name: [' })
  expect((await home.failure('plugins update')).code).toBe('PluginInstallFailed')
  expect(await listed(home)).toEqual(['wiki installed second'])

  await home.ok('plugins uninstall wiki')
  expect(dataFiles(sandbox)).toEqual(['locks', 'package.json', 'plugins'])
  expect(home.has('ran')).toBe(false)
})

test('what cannot be installed leaves nothing behind', { tags: 'versions' }, async ({ sandbox }) => {
  const home = sandbox.site()
  const { publish } = await npmRegistry(sandbox)
  const scripts = scriptsThatTouch(home.path('ran'))
  const repository = sandbox.site(
    { 'package.json': JSON.stringify({ name: 'tool', version: '1.0.0', scripts }) },
    'git',
  )
  for (const command of ['init', 'add .', 'commit -m first']) await repository.git(command)
  const version = '1.0.0'
  await publish({ name: 'sitectl-odd', version, scripts })
  await publish({ name: 'sitectl-unbuilt', version, oclif: { commands: './dist' } }, pluginFile('unbuilt'))
  await publish(
    { name: 'sitectl-git', version, dependencies: { tool: `git+file://${repository.dir}` } },
    pluginFile('git'),
  )
  const problems = {
    absent: 'npm could not install sitectl-absent@latest',
    odd: 'sitectl-odd is not a sitectl plugin',
    unbuilt: 'lacks its commands',
    git: 'needs a package from git',
  }
  for (const [name, problem] of Object.entries(problems)) {
    expect((await home.failure(`plugins install ${name}`)).message).toContain(problem)
    expect(dataFiles(sandbox)).toEqual(['locks'])
  }
  expect(home.has('ran')).toBe(false)
})

test('a folder is installed as a copy or linked in place, with or without a package.json', async ({ sandbox }) => {
  const both = (description) => ({
    ...inFolder('copied', pluginFile('copied', description)),
    ...inFolder('live', pluginFile('live', description)),
  })
  const home = sandbox.site(both('old'))
  await home.ok('plugins install ./copied')
  await home.ok('plugins link live')
  const scripts = scriptsThatTouch(home.path('ran'))
  home.write({ ...both('new'), 'copied/package.json': JSON.stringify({ scripts }) })
  expect(await listed(home)).toEqual(['copied installed old', 'live linked new'])

  await home.ok('plugins install ./copied')
  await home.ok('plugins uninstall ./live')
  expect(await listed(home)).toEqual(['copied installed new'])
  expect(home.files()).toEqual(['copied', 'copied/package.json', 'copied/plugin.yaml', 'live', 'live/plugin.yaml'])
})

test('plugins that release 0.1.0 installed or linked stay so', async ({ sandbox }) => {
  const home = sandbox.site(inFolder('live', pluginFile('live')))
  const packageOf = (name) => ({
    'package.json': JSON.stringify({ name: `sitectl-${name}`, version: '1.0.0', oclif: {} }),
    ...pluginFile(name),
  })
  const plugins = [
    { name: 'sitectl-local', type: 'user', url: 'file:tarballs/1a2b.tgz' },
    { name: 'sitectl-other', type: 'user', tag: 'latest' },
    { name: 'sitectl-live', type: 'link', root: `${sandbox.state.data}/links/live` },
  ]
  const data = sandbox.site(
    {
      'package.json': JSON.stringify({ name: 'sitectl', private: true, oclif: { schema: 1, plugins } }),
      'tarballs/1a2b.tgz': await tarball(packageOf('local')),
      'links/live/package.json': packageOf('live')['package.json'],
      ...inFolder('node_modules/sitectl-local', packageOf('local')),
      ...inFolder('node_modules/sitectl-other', packageOf('other')),
    },
    'data',
  )
  symlinkSync(home.path('live/plugin.yaml'), data.path('links/live/plugin.yaml'))
  expect(await listed(home)).toEqual(['local installed', 'other installed', 'live linked'])

  await home.ok('plugins uninstall other')
  await home.ok('plugins reset --reinstall')
  expect(await listed(home)).toEqual(['local installed', 'live linked'])
  expect(existsSync(data.path('node_modules'))).toBe(false)

  expect((await home.json('plugins reset')).removed).toEqual(['sitectl-local', 'sitectl-live'])
  expect(dataFiles(sandbox)).toEqual(['links', 'locks', 'package.json', 'plugins'])
  expect(home.has('live/plugin.yaml')).toBe(true)
})
