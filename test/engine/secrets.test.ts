import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, definition, SECRET, script } from '../support/stacks.js'

const ODD = 'secrets/clé [1] password'

function copyingSite(file) {
  return {
    'compose.yaml': {
      services: { app: built({ build: '.', secrets: ['password'] }) },
      secrets: { password: { file } },
    },
    Dockerfile: 'FROM busybox\nCOPY . /app\n',
  }
}

test('a password is masked however it reached the service, and names are not', async ({ sandbox }) => {
  const leak = 'echo one ${REDIS_PASSWORD} two $$(cat /conf) three $$DB_PW; exit 1'
  const site = sandbox.site({
    'sitectl.yaml': definition(),
    'compose.yaml': {
      services: { postgres: script(leak, { configs: ['conf'], env_file: 'db.env' }) },
      configs: { conf: { content: '${API_TOKEN}' } },
    },
    '.env': 'REDIS_PASSWORD=hunter22\nPOSTGRES_PASSWORD=postgres\n',
    'db.env': "DB_PW='pa$$word'\n",
  })
  for (const command of ['compose up', 'status']) {
    const { stdout, stderr } = await site.run(command, { env: { API_TOKEN: 'from-the-shell' } })
    expect(stdout + stderr).toContain('one *** two *** three ***')
    expect(stdout + stderr).toContain(`${sandbox.name}-postgres-1`)
  }
})

test('init keeps a generated secret out of the image', async ({ sandbox }) => {
  const site = sandbox.site({
    ...copyingSite(ODD),
    'secrets/README': '',
    '.dockerignore': 'logs\r\n!secrets',
    'Dockerfile.dockerignore': 'logs\n',
  })
  const { stdout } = await site.ok('init --dry-run')
  expect(stdout).toContain('To be added to .dockerignore: /secrets/clé \\[1] password')
  expect(stdout).toContain('To be added to Dockerfile.dockerignore: ')
  expect(site.read('.dockerignore')).toBe('logs\r\n!secrets')

  await site.ok('init --yes')
  expect(site.read('.dockerignore')).toMatch(/^logs\r\n!secrets\r\n(.*\r\n)+$/)
  await site.up()
  expect(site.has(ODD)).toBe(true)
  expect(await site.exec('app', 'ls /app/secrets')).toBe('README')
})

test('so does create', async ({ sandbox }) => {
  const template = Object.entries(copyingSite(SECRET.path)).map(([name, text]) => [`template/${name}`, text])
  const plugin = sandbox.site(
    {
      'plugin.yaml': { name: 'shop', ...definition({ template: './template', init_artifacts: [SECRET] }) },
      ...Object.fromEntries(template),
    },
    'plugin',
  )
  await plugin.ok('plugins link')
  const site = sandbox.site()
  await site.ok('create shop --path . --setup-only')
  expect(site.read('.dockerignore')).toContain(`\n/${SECRET.path}\n`)
})
