import { oneShotsOf } from '../../src/site/health/health.js'
import { blankRecord } from '../../src/state/record.js'

export const NOW = 1_800_000_000_000

export function container(service, fields = {}) {
  const name = `shop-${service}-1`
  const running = {
    state: 'running',
    young: false,
    ports: [],
    networks: {},
    volumes: [],
    mounts: [],
    addresses: [],
    replica: 1,
  }
  return {
    id: `id-${name}`,
    name,
    project: 'shop',
    service,
    role: 'replica',
    imageId: `sha-${service}`,
    workingDir: '/shop',
    ...running,
    ...fields,
  }
}

/** A site that is fully up: a database with a secret and a volume, a one-shot, and a built web service. */
export function healthySite() {
  const model = {
    name: 'shop',
    services: {
      db: {
        image: 'db',
        volumes: [{ type: 'volume', source: 'data', target: '/data' }],
        secrets: [{ source: 'password' }],
      },
      migrate: { image: 'migrate', depends_on: { db: { condition: 'service_healthy' } } },
      web: {
        image: 'web',
        build: { context: '/shop' },
        depends_on: { migrate: { condition: 'service_completed_successfully' } },
      },
    },
    volumes: { data: { name: 'shop_data' } },
    secrets: { password: { file: '/shop/password' } },
  }
  const claim = { name: 'shop', daemon: 'daemon', claimedAt: 1, initVolumes: ['shop_data'], externalVolumes: [] }
  const project = { dir: '/shop', env: {}, settings: {}, flags: [], files: { loaded: ['/shop/compose.yaml'] } }
  return {
    identity: { project, name: 'shop', keepsName: false, provisional: false, loaded: { model } },
    wanted: {
      key: { host: 'host', user: '1000', plugin: '', dir: '/shop', override: 'none', definition: 'generation' },
      definition: { name: 'default' },
      model,
      images: ['db', 'migrate', 'web'],
      initVolumes: [{ key: 'data', name: 'shop_data' }],
      oneShots: oneShotsOf(model),
      inlineFiles: {},
      variables: 'variables',
    },
    live: {
      at: NOW,
      containers: [
        container('db', { health: 'healthy' }),
        container('migrate', { state: 'exited', exitCode: 0 }),
        container('web'),
      ],
      otherContainers: [],
      volumes: [volume('shop_data', { project: 'shop', key: 'data' })],
      networks: new Map(),
      images: new Map(['db', 'migrate', 'web'].map((name) => [name, { id: `sha-${name}`, manifests: [] }])),
      origins: { '/shop': 'ours' },
      artifacts: [{ path: 'password', file: '/shop/password', value_from: 'RandomSecret', stamp: '1' }],
      builds: [{ service: 'web', image: 'web', policy: 'IfNotPresent', id: 'sha-web', recipe: 'recipe', bases: [] }],
      mounts: [],
      oneShotFiles: [],
      oldInline: [],
    },
    stored: {
      record: { ...blankRecord('/shop'), project: claim, images: { web: { id: 'sha-web', recipe: 'recipe' } } },
    },
  }
}

export function volume(name, fields = {}) {
  return { name, driver: 'local', options: {}, labels: {}, ...fields }
}
