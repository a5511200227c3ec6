const idle = { image: 'busybox', init: true, stop_grace_period: '0s', command: ['sleep', '3600'] }
const healthcheck = { test: ['CMD', 'true'], interval: '1s' }

export const MANAGED = { 'sitectl.yaml': { create_definitions: [{ name: 'default' }] } }
export const INIT_COMMAND = 'mkdir -p secrets && echo made-by-init > secrets/password'

export function range(count) {
  return Array.from({ length: count }, (_, index) => index)
}

/** A health-checked database, optionally a one-shot, and a built app that waits for them. */
export function applicationStack({ oneShot, policy = 'IfNotPresent' }) {
  const afterDatabase = { db: { condition: 'service_healthy' } }
  const migrate = { ...idle, command: ['true'], depends_on: afterDatabase }
  const definition = {
    name: 'default',
    init_artifacts: [{ path: 'secrets/password' }],
    docker_compose_init: [INIT_COMMAND],
    images: [{ service: 'app', build_policy: policy }],
  }
  return {
    'sitectl.yaml': { create_definitions: [definition] },
    'compose.yaml': {
      services: {
        db: { ...idle, healthcheck, secrets: ['password'], volumes: ['data:/data'] },
        ...(oneShot && { migrate }),
        app: {
          ...idle,
          image: undefined,
          build: 'app',
          depends_on: oneShot ? { migrate: { condition: 'service_completed_successfully' } } : afterDatabase,
        },
      },
      volumes: { data: {} },
      secrets: { password: { file: 'secrets/password' } },
    },
    'app/Dockerfile': 'FROM busybox\nCOPY main /main\n',
    'app/main': 'main',
  }
}

/** Services without dependencies. `more(index)` adds to each. */
export function flatStack(count, more = () => ({}), top = {}) {
  const services = Object.fromEntries(range(count).map((index) => [`s${index}`, { ...idle, ...more(index) }]))
  return { ...MANAGED, 'compose.yaml': { services, ...top } }
}
