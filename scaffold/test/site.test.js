import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'

test('a new site starts and serves its page', async (t) => {
  const scratch = mkdtempSync(join(tmpdir(), 'plugin-name-'))
  const name = `plugin-name-test-${process.pid}`
  const env = {
    ...process.env,
    // Your own sites, contexts and plugins stay as they are.
    SITECTL_DATA_DIR: join(scratch, 'data'),
    SITECTL_CONFIG_DIR: join(scratch, 'config'),
    SITECTL_CACHE_DIR: join(scratch, 'cache'),
    SITECTL_SNAPSHOTS: 'off',
    // Any free port.
    HTTP_PORT: '0',
  }
  const sitectl = (...args) => execFileSync('sitectl', args, { cwd: scratch, env, encoding: 'utf8' })

  // Unlike a link, an install has only the files that package.json lists.
  sitectl('plugins', 'install', join(import.meta.dirname, '..'))
  sitectl('create', 'plugin-name', '--path', name, '--setup-only')
  t.after(() => {
    sitectl('remove', name, '--yes')
    rmSync(scratch, { recursive: true })
  })
  sitectl('--context', name, 'up')

  const { urls } = JSON.parse(sitectl('--context', name, 'plugin-name', 'info', '--json'))
  const page = await (await fetch(urls[0].url)).text()
  assert.equal(page, 'Hello from plugin-name.\n')
  assert.equal(sitectl('--context', name, 'page'), page)
})
