import { expect, test as plainTest } from 'vitest'
import { holdsSecret, soundsSecret } from '../../src/lib/text.js'
import { secretMask } from '../../src/site/health/secret-values.js'
import { offlineTest as test } from '../support/sandbox.js'

function maskFor(sandbox, { files = {}, env = {}, services = { app: {} }, secrets = {} }) {
  const { dir } = sandbox.site(files, 'shop')
  return secretMask({ checkout: { dir, env }, definition: {} }, { name: 'shop', services, secrets })
}

const withVariable = (name, value) => ({ services: { app: { environment: { [name]: value } } } })

test.for([
  ['.env', { files: { '.env': '\ufeffREDIS_PASSWORD="hunter22"\r\n' } }],
  ['the shell', { env: { REDIS_PASSWORD: 'hunter22' } }],
  ['.env, under another value in the shell', { files: { '.env': 'DB_PW=hunter22' }, env: { DB_PW: 'other' } }],
  ['the environment of a service', withVariable('apiKey', 'hunter22')],
  ['a build arg', { services: { app: { build: { args: { NPM_TOKEN: 'hunter22', UNSET_TOKEN: null } } } } }],
  ['a URL', withVariable('DATABASE_URL', 'mysql://shop:hunter%322@db/shop')],
  ['an option', { services: { app: { command: ['redis-server', '--requirepass', 'hunter22'] } } }],
  ['an option in a script', { services: { app: { entrypoint: ['sh', '-c', 'run --db-password="hunter22"'] } } }],
  ['the variable of a secret', { env: { X: 'hunter22' }, secrets: { x: { environment: 'X' } } }],
])('a value from %s is masked', ([, site], { sandbox }) => {
  expect(maskFor(sandbox, site)('app: refused hunter22.')).toBe('app: refused ***.')
})

test('so are the values in a mounted env file and in a secret file', ({ sandbox }) => {
  const { dir } = sandbox.site({ 'conf/.env.local': 'JWT_SECRET=first\nMODE=fast', creds: 'token=second\n' }, 'shop')
  const mask = maskFor(sandbox, {
    services: { app: { volumes: [{ type: 'bind', source: `${dir}/conf/.env.local`, target: '/.env' }] } },
    secrets: { creds: { file: `${dir}/creds` }, absent: { file: `${dir}/absent` } },
  })
  expect(mask('first second fast')).toBe('*** *** fast')
})

test.for([
  ['a"b c/d', '{"p":"a\\"b c/d"} ?p=a%22b%20c%2Fd', '{"p":"***"} ?p=***'],
  ['line one\nline two', 'line two', '***'],
  ['abab', 'x ababab x', 'x *** x'],
  ['$&.*(', 'a $&.*( b', 'a *** b'],
  ['dev', 'password dev for device', 'password *** for device'],
  ['true', 'ready: true', 'ready: true'],
  ['1', 'exited with code 1', 'exited with code 1'],
  ['', 'amqp://me:p@ss@queue/ and http://web:80/a@b', 'amqp://me:***@queue/ and http://web:80/a@b'],
])('the password %j turns %j into %j', ([password, text, masked], { sandbox }) => {
  expect(maskFor(sandbox, withVariable('PASSWORD', password))(text)).toBe(masked)
})

test('names of services and containers stay, even when they are the password', ({ sandbox }) => {
  const mask = maskFor(sandbox, {
    env: { A_PASSWORD: 'postgres', B_PASSWORD: 'shop', C_PASSWORD: 'postgres-4711', D_PASSWORD: 'cache' },
    services: { postgres: {}, redis: { container_name: 'my-cache' } },
  })
  const names = 'postgres: exited. Last log lines of shop-postgres-1, shop_redis_2 and my-cache:'
  expect(mask(names)).toBe(names)
  expect(mask('PGPASSWORD=postgres db://me:postgres@postgres postgres-4711 shop cache')).toBe(
    'PGPASSWORD=*** db://me:***@postgres *** *** ***',
  )
})

const words = (text) => text.trim().split(/\s+/)

plainTest('names that hold a secret', () => {
  const names = words(`
    PGPASSWORD MYSQL_PWD DB_PASS DB_PW dbPw LDAP_ROOTPW APP_KEY APIKEY SECRET_KEY_BASE GITHUB_PAT VPN_PSK SENTRY_DSN
    AUTHORIZATION COMPOSER_AUTH KEYCLOAK_ADMIN_PASSWORD VALKEY_PASSWORD SLACK_WEBHOOK_URL RABBITMQ_ERLANG_COOKIE
    HASH_SALT PEPPER AWS_CREDS VAULT_DEV_ROOT_TOKEN_ID PASSPORT_PRIVATE_KEY RUBYPASSWORD`)
  expect(names.filter((name) => !holdsSecret(name))).toEqual([])
})

plainTest('names that only look as if they did', () => {
  const names = words(`
    PWD OLDPWD PATH SSH_AUTH_SOCK XAUTHORITY GIT_AUTHOR_EMAIL KEYCLOAK_ADMIN VALKEY_URL KEYBOARD_LAYOUT PASSENGER_APP_ENV
    PROXY_BYPASS DB_PASSWORD_FILE POSTGRES_HOST_AUTH_METHOD TOKEN_TTL NEXTAUTH_URL STRIPE_PUBLIC_KEY PING_INTERVAL`)
  expect(names.filter(holdsSecret)).toEqual([])
})

plainTest("a file's name can sound secret where a variable's would not", () => {
  expect(['secrets/user', 'certs/site.key', 'password_file', 'monkey.png'].map(soundsSecret)).toEqual([
    true,
    true,
    true,
    false,
  ])
})

test('a generated key is masked whatever its name, with or without its prefix', ({ sandbox }) => {
  const { dir } = sandbox.site({ vars: 'SEED=base64:c2VlZA==\nMODE=fast' }, 'shop')
  const definition = { init_artifacts: [{ path: 'vars', generate: [{ key: 'SEED', prefix: 'base64:' }] }] }
  const mask = secretMask({ checkout: { dir, env: {} }, definition }, { name: 'shop', services: {} })
  expect(mask('base64:c2VlZA== c2VlZA== fast')).toBe('*** *** fast')
})
