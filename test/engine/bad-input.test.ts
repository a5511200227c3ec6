import { readdirSync, symlinkSync } from 'node:fs'
import { expect } from 'vitest'
import { dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, SECRET } from '../support/stacks.js'

const ARTIFACTS = [SECRET, { path: '.env', copy_from: '.env.example' }]

const dockerThat = (script) => (site) => dockerShim(site.sandbox, script)

function withoutDocker(site) {
  const bin = site.sandbox.site({}, 'home/bin')
  symlinkSync(process.execPath, bin.path('node'))
  return { PATH: bin.dir }
}

const write = (files) => (site) => site.write(files)

test.for([
  ['no Docker', withoutDocker, 'DockerMissing', 'Install Docker'],
  [
    'no Compose plugin',
    dockerThat(`[ "$1" != compose ] || { echo 'docker: unknown command: docker compose' >&2; exit 1; }`),
    'ComposeMissing',
    'Install it',
  ],
  [
    'an old Compose',
    dockerThat('[ "$2" != version ] || { echo 2.28.1; exit; }'),
    'ComposeTooOld',
    'needs 2.29 or newer',
  ],
  [
    'a daemon that is down',
    (site) => ({ DOCKER_HOST: `unix://${site.sandbox.root}/absent.sock` }),
    'DaemonUnreachable',
    'Start Docker',
  ],
  ['no Compose file', (site) => site.remove('compose.yaml'), 'ComposeFileMissing', 'Add a compose.yaml'],
  [
    'a Compose file that is not YAML',
    write({ 'compose.yaml': 'services:\n  a: [\n' }),
    'ComposeInvalid',
    /line \d|L\d/,
  ],
  [
    'a Compose file with an unknown key',
    write({ 'compose.yaml': { services: { a: idle({ imgae: 'x' }) } } }),
    'ComposeInvalid',
    'imgae',
  ],
  [
    'a dependency on no service',
    write({ 'compose.yaml': { services: { a: idle({ depends_on: ['b'] }) } } }),
    'ComposeInvalid',
    'undefined service',
  ],
  [
    'a typo in sitectl.yaml',
    write({ 'sitectl.yaml': 'create_definitions:\n  - name: a\n    init_artefacts: []\n' }),
    'FileInvalid',
    /sitectl.yaml:3:5: .*Did you mean "init_artifacts"/,
  ],
  ['a missing example file', (site) => site.remove('.env.example'), 'ArtifactSourceMissing', 'Restore .env.example'],
  ["a full folder in an artifact's place", write({ [`${SECRET.path}/mine`]: 'x' }), 'ArtifactObstructed', 'Move '],
])('%s gets one clear error and no change', async ([, arrange, code, wording], { sandbox }) => {
  const site = sandbox.site({ ...databaseSite({ init_artifacts: ARTIFACTS }), '.env.example': 'A=1\n' })
  const env = arrange(site)
  const before = site.files()
  const failure = await site.failure('compose up', { env })
  expect(failure).toMatchObject({ code, exitCode: 1 })
  expect(failure.stderr).toMatch(wording)
  expect(failure.stderr).toMatch(/^Error: [^\n]+(\n {2}[^\n]+)*\n {2}→ [^\n]+$/)
  expect(site.files()).toEqual(before)
  const saved = readdirSync(sandbox.root, { recursive: true }).filter((name) => name.endsWith('.json'))
  expect(saved.filter((name) => !name.startsWith('cache/compose/'))).toEqual([])
  expect(await sandbox.list('container')).toEqual([])
})

test("a checkout without a Compose file does not start its parent folder's project", async ({ sandbox }) => {
  const site = sandbox.site({ ...databaseSite(), 'inner/sitectl.yaml': databaseSite()['sitectl.yaml'] })
  expect((await site.failure('compose up', { cwd: site.path('inner') })).code).toBe('ComposeFileMissing')
})

test('a line of .env that Compose cannot read is named, not quoted', { tags: 'versions' }, async ({ sandbox }) => {
  const site = sandbox.site({ ...databaseSite(), '.env': 'A=1\nPASSWORD="hunter22\n' })
  const { stderr } = await site.failure('compose up')
  expect(stderr).toContain('.env')
  expect(stderr).not.toContain('hunter22')
})

test('an image name that a blank variable has mangled is left for Compose to refuse', { tags: 'versions' }, async ({
  sandbox,
}) => {
  const site = sandbox.site(
    databaseSite({}, { a: idle({ image: '${UNSET:-}/a:${UNSET:-}' }), b: idle({ image: 'Upper Case' }) }),
  )
  expect((await site.reconcile('--dry-run')).kinds).toEqual(['init', 'up'])
})

test('a wrong flag is a usage error, and an unmanaged checkout cannot be reconciled', async ({ sandbox }) => {
  const site = sandbox.site({ 'compose.yaml': { services: { app: idle() } } })
  expect(await site.failure('compose reconcile --wait-timeout soon')).toMatchObject({ code: 'Usage', exitCode: 2 })
  expect(await site.failure('compose reconcile')).toMatchObject({
    code: 'NotManaged',
    advice: ['Adopt this project: sitectl init'],
  })
})
