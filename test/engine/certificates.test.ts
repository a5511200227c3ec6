import { createPrivateKey, X509Certificate } from 'node:crypto'
import { readFileSync, rmSync, statSync } from 'node:fs'
import { createServer } from 'node:https'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { offlineTest, test } from '../support/sandbox.js'
import { definition, idle, listenOnLoopback } from '../support/stacks.js'

const CERTIFICATE = { path: 'certs/site.pem', value_from: 'LocalCertificate', key_path: 'certs/site.key' }
const VOLUMES = ['./certs/site.pem:/site.pem', './certs/site.key:/site.key']

const declaring = (hosts) => ({
  'sitectl.yaml': definition({ init_artifacts: [{ ...CERTIFICATE, hosts }], docker_compose_init: ['echo x >> inits'] }),
})

/** What curl says of each host, when a server on this machine shows the site's certificate. */
async function curl(site, authority, hosts) {
  const tls = { cert: site.read(CERTIFICATE.path), key: site.read(CERTIFICATE.key_path) }
  const { server, port } = await listenOnLoopback(createServer(tls, (_request, response) => response.end('ok')))
  const options = ['-q', '-sS', '--noproxy', '*', '--cacert', authority, '--connect-to', `::127.0.0.1:${port}`]
  const results = await Promise.all(hosts.map((host) => site.spawn('curl', [...options, `https://${host}`])))
  server.close()
  return results.map(({ stdout, stderr }) => stdout || stderr)
}

/** Signs the site's key with the authority's, as sitectl would never do. */
function sign(site, authority, name, days) {
  const key = join(dirname(authority), 'authority.key')
  const words = `req -x509 -key certs/site.key -out certs/site.pem -subj /O=test -days ${days} -addext subjectAltName=${name} -addext basicConstraints=CA:false`
  return site.spawn('openssl', [...words.split(' '), '-CA', authority, '-CAkey', key], { reject: true })
}

test('a certificate is trusted through the authority, and a running service gets its renewal', async ({ sandbox }) => {
  const site = sandbox.site({
    ...declaring(['Shop.localhost', '*.shop.test', '127.0.0.1', '::1']),
    'compose.yaml': { services: { web: idle({ volumes: VOLUMES, user: '1234' }) } },
  })
  await site.git('init')
  await site.up()
  const { authority } = await site.json('certs')
  expect(await curl(site, authority, ['shop.localhost', 'a.shop.test', '127.0.0.1', '[::1]', 'other.test'])).toEqual([
    ...['ok', 'ok', 'ok', 'ok'],
    expect.stringContaining('(60)'),
  ])
  const key = site.read(CERTIFICATE.key_path)
  expect([await site.exec('web', 'cat /site.key'), site.mode('certs')]).toEqual([key.trim(), 0o700])
  expect((await site.git('status --short')).stdout).not.toContain('certs')
  expect((await site.up()).cache).toBe('hit')

  const expectRenewal = async (cause) => {
    const { steps } = await site.up()
    expect(steps[0]).toMatchObject({ kind: 'init', cause: expect.stringContaining(cause) })
    expect(await site.exec('web', 'cat /site.pem')).toBe(site.read(CERTIFICATE.path).trim())
    expect(await curl(site, authority, ['shop.localhost'])).toEqual(['ok'])
  }
  await sign(site, authority, 'DNS:shop.localhost', 20)
  await expectRenewal('expired')
  site.write(declaring(['shop.localhost', 'new.localhost']))
  await expectRenewal('hosts')
  rmSync(dirname(authority), { recursive: true })
  await expectRenewal('authority')
  expect([site.read(CERTIFICATE.key_path), site.read('inits')]).toEqual([key, 'x\n'])
  site.remove(CERTIFICATE.key_path)
  await expectRenewal('site.key is missing')

  await site.ok('compose clean --yes')
  expect([site.has(CERTIFICATE.path), site.has(CERTIFICATE.key_path)]).toEqual([false, false])
})

test("a user's own certificate and key are left alone", async ({ sandbox }) => {
  const site = sandbox.site({
    ...declaring(),
    'compose.yaml': { services: { web: idle() } },
    'certs/site.key': 'secret',
  })
  expect([(await site.failure('up --dry-run')).code, site.read('certs/site.key')]).toEqual([
    'ArtifactObstructed',
    'secret',
  ])
  const words = 'req -x509 -newkey ed25519 -nodes -keyout certs/site.key -out certs/site.pem -subj /CN=mine -days 90'
  await site.spawn('openssl', words.split(' '), { reject: true })
  const own = site.read(CERTIFICATE.path)
  await site.ok('compose reconcile')
  await site.ok('compose clean --yes')
  expect(site.read(CERTIFICATE.path)).toBe(own)
  expect(new X509Certificate(own).checkPrivateKey(createPrivateKey(site.read(CERTIFICATE.key_path)))).toBe(true)
})

offlineTest('there is one authority, and it can sign only local names', async ({ sandbox }) => {
  const site = sandbox.site({ 'certs/site.key': '' })
  const [first, second] = await Promise.all([site.json('certs'), site.json('certs')])
  const { authority } = first
  expect([second, statSync(join(dirname(authority), 'authority.key')).mode & 0o777]).toEqual([first, 0o600])
  expect(new X509Certificate(readFileSync(authority)).fingerprint256).toBe(first.fingerprint)

  await site.spawn('openssl', 'ecparam -genkey -name prime256v1 -out certs/site.key'.split(' '), { reject: true })
  const refused = expect.stringContaining('permitted subtree violation')
  for (const [name, host, result] of [
    ['DNS:a.test', 'a.test', 'ok'],
    ['DNS:example.com', 'example.com', refused],
    ['IP:192.0.2.1', '192.0.2.1', refused],
  ]) {
    await sign(site, authority, name, 1)
    expect(await curl(site, authority, [host])).toEqual([result])
  }
  rmSync(join(dirname(authority), 'authority.key'))
  expect((await site.failure('certs')).code).toBe('AuthorityDamaged')
})
