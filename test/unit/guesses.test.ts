import { expect, test } from 'vitest'
import { isLikelyOneShot, isPasswordLike } from '../../src/workflows/adopt/guesses.js'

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
  ['definitely', {}, false],
])('whether %s with %j is a one-shot', ([name, service, expected]) => {
  expect(isLikelyOneShot(name, service)).toBe(expected)
})
