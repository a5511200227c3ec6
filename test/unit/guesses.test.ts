import { expect, test } from 'vitest'
import { isLikelyJob, isPasswordLike, keyNamesFor } from '../../src/workflows/adopt/guesses.js'

test.for(['db_password', 'DB_ROOT_PASSWORD', 'db-pass.txt', 'adminPassword', 'hash_salt', 'jwt_secret'])(
  '%s can be generated',
  (name) => {
    expect(isPasswordLike(name)).toBe(true)
  },
)

test.for([
  'cert.pem',
  'JWT_PRIVATE_KEY',
  'secret_key',
  'api_token',
  'smtp_password',
  'oauth_client_secret',
  'password_hash',
  'htpasswd',
  'db_user',
  'compass',
])('%s cannot be generated', (name) => {
  expect(isPasswordLike(name)).toBe(false)
})

test.for([
  ['db-init', {}, true],
  ['createbuckets', { restart: 'on-failure:3' }, true],
  ['migrate', { restart: 'always' }, false],
  ['setup', { ports: [{ target: 80 }] }, false],
  ['migration-worker', {}, false],
  ['init', { command: ['tail', '-f', '/dev/null'] }, false],
  ['init', { deploy: { restart_policy: {} } }, false],
  ['definitely', {}, false],
])('whether %s with %j is a job', ([name, service, expected]) => {
  expect(isLikelyJob(name, service)).toBe(expected)
})

test("a server's certificate has a key beside it, and an authority's or a signing key's has none", () => {
  expect(keyNamesFor('fullchain.pem')).toContain('privkey.pem')
  expect(keyNamesFor('localhost.crt')).toContain('localhost.key')
  expect(['rootCA.pem', 'ca.crt', 'client.crt', 'jwt_public.pem', 'site.key'].flatMap(keyNamesFor)).toEqual([])
})
