// The template, unchanged, on real MariaDB, PHP and Apache. stand-ins/drupal/web takes Drupal's place.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { beforeAll, describe, expect, inject } from 'vitest'
import { test } from '../support/sandbox.js'
import { freePort } from '../support/stacks.js'
import { findStandIns, loadStandIns, STAND_INS } from './stand-ins.js'

const PACKAGE = fileURLToPath(new URL('../../plugins/drupal-example', import.meta.url))
const SECRETS = ['admin_password', 'db_password', 'db_root_password', 'hash_salt'].map((name) => `secrets/${name}`)

describe.runIf(inject('engine') && findStandIns())('on the stand-ins', () => {
  beforeAll(loadStandIns)

  test('a site from create to clean', async ({ sandbox }) => {
    const { site, url, page, saveNote } = await create(sandbox)
    const secrets = SECRETS.map((path) => site.read(path))
    expect(await page()).toEqual({
      release: '1',
      notes: [],
      schemas: ['drupal', 'information_schema'],
      tables: ['key_value', 'notes'],
      files: [],
      extensions: [],
      secrets: ['db_password', 'hash_salt'],
      uploadLimit: '64M',
    })
    expect(await site.up()).toMatchObject({ cache: 'hit', kinds: [] })

    const passwordFile = site.path('secrets/admin_password')
    const info = { url, loginUrl: `${url}/user/login`, username: 'admin', passwordFile }
    expect(await site.json('drupal-example info')).toEqual(info)
    const { stdout, stderr } = await site.ok('drupal-example info')
    for (const fact of Object.values(info)) expect(stdout).toContain(fact)
    const printed = stdout + stderr + (await site.compose('logs'))
    for (const secret of secrets) expect(printed).not.toContain(secret)

    expect(await saveNote('intruder', 'not the password')).toBe(403)
    expect(await saveNote('kept')).toBe(200)
    expect((await site.ok('db --skip-column-names', { input: 'SELECT text FROM notes' })).stdout).toBe('kept')
    site.write({ 'modules/shop/shop.info.yml': 'type: module', 'themes/dark/dark.info.yml': 'type: theme' })
    const saved = { notes: ['kept'], files: ['kept'], extensions: ['shop.info.yml', 'dark.info.yml'] }
    expect(await page()).toMatchObject(saved)

    await site.ok('compose down')
    expect(await site.json('drupal-example info')).toEqual({ ...info, url: null, loginUrl: null })
    expect((await site.up()).kinds).toEqual(['up'])
    expect(await page()).toMatchObject(saved)

    await site.ok('image set --tag drupal=2')
    expect((await site.up()).kinds).toEqual(['build', 'up'])
    expect(await page()).toMatchObject({ ...saved, release: '2' })

    await site.reconcile('--reset-init --yes')
    expect(await page()).toMatchObject({ ...saved, release: '2', notes: [], files: [] })
    for (const path of SECRETS) expect(secrets).not.toContain(site.read(path))
    expect(await saveNote('with the new password')).toBe(200)

    await site.ok('compose clean --yes')
    for (const kind of ['container', 'volume', 'network']) expect(await sandbox.list(kind)).toEqual([])
    expect([...SECRETS, '.env'].filter((path) => site.has(path))).toEqual([])
    expect(site.has('modules/shop/shop.info.yml')).toBe(true)
  })

  test('an interrupted install starts again, but other tables are never dropped', async ({ sandbox }) => {
    const { site, page, saveNote } = await create(sandbox, '--setup-only')
    await site.ok('image set --tag drupal=broken')
    expect(await site.failure('compose up')).toSatisfy(says('Could not install Drupal: this release stops halfway'))
    expect(await sql(site, 'SHOW TABLES')).toContain('notes')

    await site.ok('image clear')
    await site.up()
    expect(await saveNote('kept')).toBe(200)
    expect(await page()).toMatchObject({ notes: ['kept'], tables: ['key_value', 'notes'] })

    await sql(site, 'DROP TABLE key_value')
    await site.ok('compose stop drupal')
    expect(await site.failure('compose up')).toSatisfy(says('the database holds tables, but no installed site'))
    expect(await sql(site, 'SELECT text FROM notes')).toBe('kept')
  })

  test('edits to the port, the image and the passwords take effect or are explained', async ({ sandbox }) => {
    const { site } = await create(sandbox)
    const port = await freePort()
    delete sandbox.env.HTTP_PORT
    site.write({
      '.env': `HTTP_PORT=${port}\n`,
      'drupal/php.ini': 'upload_max_filesize = 7M\n',
      'secrets/db_password': 'another-password\n',
    })
    expect((await site.up()).kinds).toEqual(['build', 'up'])
    expect(await (await fetch(`http://127.0.0.1:${port}`)).json()).toMatchObject({ uploadLimit: '7M', notes: [] })

    await site.ok('compose stop drupal')
    site.write({ 'secrets/db_password': "it's" })
    expect(await site.failure('compose up')).toSatisfy(says('secrets/db_password may hold only'))
    site.write({ 'secrets/db_password': 'another-password', 'secrets/db_root_password': 'forgotten' })
    expect(await site.failure('compose up')).toSatisfy(says('restore secrets/db_root_password'))
  })
})

test('a new site passes validate, and git ignores what was generated', async ({ sandbox }) => {
  const site = sandbox.site()
  await site.ok(['create', 'drupal-example', '--path', site.dir, '--setup-only'])
  expect((await site.json('validate')).findings).toEqual([])

  await site.git('init')
  const { stdout } = await site.git('ls-files --others --ignored --exclude-standard')
  expect(stdout.split('\n')).toEqual(['.env', ...SECRETS])
})

test('the plugin also works when packed and installed by itself', async ({ sandbox }) => {
  sandbox.env.npm_config_offline = 'true'
  const downloads = sandbox.site({}, 'downloads')
  const { stdout: tarball } = await downloads.spawn('npm', ['pack', '--silent', PACKAGE], { reject: true })
  await downloads.ok(['plugins', 'install', downloads.path(tarball)])
  expect((await downloads.ok('plugins')).stdout).toMatch(/drupal-example .*installed/)

  const site = sandbox.site()
  await site.ok(['create', 'drupal-example', '--path', site.dir, '--setup-only'])
  const template = readdirSync(join(PACKAGE, 'template'), { recursive: true })
  expect(site.files()).toEqual(expect.arrayContaining(template.map((path) => path.replace('_gitignore', '.gitignore'))))
  expect(await site.json('drupal-example info')).toMatchObject({ url: null, username: 'admin' })
})

test('info refuses another kind of site', async ({ sandbox }) => {
  const site = sandbox.site({ 'compose.yaml': { services: { web: { image: 'busybox' } } } })
  expect(await site.failure('drupal-example info')).toMatchObject({
    code: 'WrongPlugin',
    exitCode: 1,
    message: expect.stringContaining('is not a drupal-example site'),
  })
})

async function create(sandbox, ...flags) {
  const port = await freePort()
  Object.assign(sandbox.env, STAND_INS, { HTTP_PORT: String(port) })
  const site = sandbox.site()
  await site.ok(['create', 'drupal-example', '--path', site.dir, ...flags])

  const address = `http://127.0.0.1:${port}`
  const page = async () => (await fetch(address)).json()
  const saveNote = async (note, pass = site.read('secrets/admin_password')) =>
    (await fetch(address, { method: 'POST', body: new URLSearchParams({ name: 'admin', pass, note }) })).status
  return { site, url: `http://localhost:${port}`, page, saveNote }
}

function sql(site, statement) {
  return site.exec('mariadb', `mariadb drupal --skip-column-names --execute '${statement}'`)
}

function says(text) {
  return (failure) => JSON.stringify(failure).includes(text)
}
