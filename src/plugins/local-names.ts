import { isIPv4 } from 'node:net'

/** Nobody can register these on the internet. sitectl's authority can sign only them and the names below them. */
export const LOCAL_DOMAINS = ['localhost', 'test', 'local', 'internal', 'home.arpa']
export const LOCAL_NETWORKS = ['127.0.0.0/8', '::1/128']
export const DEFAULT_HOSTS = ['localhost', '127.0.0.1', '::1']

export function isLocalHost(host: string): boolean {
  if (isAddress(host)) return /^(127\.[\d.]+|::1)$/.test(host)
  const name = host.toLowerCase()
  return /^(\*\.)?(\w[\w-]{0,62}\.)*[a-z]+$/.test(name) && LOCAL_DOMAINS.some((each) => `.${name}`.endsWith(`.${each}`))
}

export function isAddress(host: string): boolean {
  return host.includes(':') || isIPv4(host)
}
