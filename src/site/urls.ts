import type { Container, PublishedPort } from '../docker/containers.js'
import { unique } from '../lib/lists.js'

export interface ServiceUrl {
  service: string
  url: string
}

type Publisher = Pick<Container, 'service' | 'role' | 'ports'>

/** Ports below 1024 are each assigned to one protocol. These are the ones that web servers use. */
const LOW_WEB_PORTS = new Set([80, 81, 82, 83, 84, 85, 88, 90, 443, 444, 631, 800, 808, 880, 888])
/** Higher ports that are well known for something that no browser can open. */
const NOT_WEB = new Set(
  Object.values({
    databases: [
      1433, 1521, 3050, 3306, 3307, 5432, 5433, 6432, 7687, 9042, 9300, 26257, 27017, 27018, 27019, 28015, 33060,
    ],
    caches: [6379, 6380, 11211, 16379, 26379],
    queues: [1883, 2181, 4222, 5671, 5672, 8883, 9092, 9094, 11300, 19092, 29092, 61613, 61616],
    mail: [1025, 1110, 1143, 2525],
    debuggers: [2345, 5005, 9003, 9229],
    remoteAccess: [1389, 1636, 2022, 2222, 3389, 5900, 5901],
    calls: [4317, 6334, 7233, 14250, 24224, 50051],
  }).flat(),
)

/** The words in a service's name that tell the site from its tools. The first that matches gives the rank. */
const RANKS: [RegExp, number][] = [
  [
    /mail|smtp|admin|pma|solr|elastic|search|kibana|grafana|minio|rabbit|selenium|vite|storybook|docs|swagger|flower/,
    4,
  ],
  [/(^|[-_.])(proxy|traefik|caddy|nginx|varnish|haproxy|ingress|gateway)($|[-_.])/, 0],
  [/(^|[-_.])(web|www|site|frontend|front|client|ui|apache|httpd)($|[-_.])/, 1],
  [/(^|[-_.])(app|server|drupal|wordpress)($|[-_.])/, 2],
]
const OTHER_RANK = 3

/** The one URL at which a visitor would open these containers. */
export function mainUrl(containers: Publisher[], env: NodeJS.ProcessEnv): ServiceUrl | undefined {
  const rankOf = ({ service }: Publisher): number =>
    RANKS.find(([words]) => words.test(service.toLowerCase()))?.[1] ?? OTHER_RANK
  // A host port may have moved, so the container's own port tells a proxy's entrance from its dashboard.
  const entrances = containers.flatMap((container) =>
    unique(container.ports.map(({ containerPort }) => containerPort)).map((port) => ({ container, port })),
  )
  return entrances
    .sort((a, b) => rankOf(a.container) - rankOf(b.container) || a.port - b.port)
    .flatMap(({ container, port }) =>
      urlsOf([{ ...container, ports: container.ports.filter(({ containerPort }) => containerPort === port) }], env),
    )[0]
}

export function urlsOf(containers: Publisher[], env: NodeJS.ProcessEnv): ServiceUrl[] {
  const daemonHost = /^(tcp|ssh):/.test(env.DOCKER_HOST ?? '') ? URL.parse(env.DOCKER_HOST ?? '')?.hostname : undefined
  const found = new Map<string, ServiceUrl>()
  for (const { service, role, ports } of containers) {
    if (role !== 'replica') continue
    const web = ports.filter((port) => isWeb(service, port))
    for (const { hostIp, hostPort, containerPort } of web.sort((a, b) => a.hostPort - b.hostPort)) {
      // Docker lists a port once for each address family, and may give the second another number.
      if (hostIp === '::' && web.some((each) => each.containerPort === containerPort && each.hostIp === '0.0.0.0'))
        continue
      const anywhere = ['', '0.0.0.0', '::'].includes(hostIp)
      const address = hostIp === '127.0.0.1' ? 'localhost' : hostIp.includes(':') ? `[${hostIp}]` : hostIp
      const host = anywhere ? (daemonHost ?? 'localhost') : address
      const url = new URL(`${schemeOf(containerPort, hostPort)}://${host}:${hostPort}`).origin
      found.set(url, { service, url })
    }
  }
  return [...found.values()]
}

function isWeb(service: string, { protocol, containerPort }: PublishedPort): boolean {
  if (protocol !== 'tcp') return false
  // PHP-FPM shares its port with many web servers.
  if (containerPort === 9000) return !/php|fpm/i.test(service)
  return containerPort < 1024 ? LOW_WEB_PORTS.has(containerPort) : !NOT_WEB.has(containerPort)
}

/** By custom, a port for TLS ends in 443, on one side of the mapping or on both. */
function schemeOf(containerPort: number, hostPort: number): string {
  return containerPort % 1000 === 443 || hostPort === 443 || (hostPort === 8443 && containerPort !== 80)
    ? 'https'
    : 'http'
}
