import type { Container } from '../docker/containers.js'

export interface ServiceUrl {
  service: string
  url: string
}

/** Well-known ports of databases, caches, queues and mail, which no browser can open. */
const NOT_HTTP = new Set([
  21, 22, 25, 53, 389, 465, 587, 1025, 1433, 1521, 1883, 3306, 5432, 5672, 6379, 9092, 11211, 27017,
])
const HTTPS = new Set([443, 8443])

export function urlsOf(containers: Container[], env: NodeJS.ProcessEnv): ServiceUrl[] {
  const daemonHost = /^(tcp|ssh):/.test(env.DOCKER_HOST ?? '') ? URL.parse(env.DOCKER_HOST ?? '')?.hostname : undefined
  const found = new Map<string, ServiceUrl>()
  for (const { service, role, ports } of containers) {
    if (role !== 'replica') continue
    const web = ports.filter(({ protocol, containerPort }) => protocol === 'tcp' && !NOT_HTTP.has(containerPort))
    for (const { hostIp, hostPort, containerPort } of web.sort((a, b) => a.hostPort - b.hostPort)) {
      // Docker lists a port once for each address family, and may give the second another number.
      if (hostIp === '::' && web.some((each) => each.containerPort === containerPort && each.hostIp === '0.0.0.0'))
        continue
      const anywhere = ['', '0.0.0.0', '::'].includes(hostIp)
      const address = hostIp === '127.0.0.1' ? 'localhost' : hostIp.includes(':') ? `[${hostIp}]` : hostIp
      const host = anywhere ? (daemonHost ?? 'localhost') : address
      const url = new URL(`${HTTPS.has(containerPort) ? 'https' : 'http'}://${host}:${hostPort}`).origin
      found.set(url, { service, url })
    }
  }
  return [...found.values()]
}
