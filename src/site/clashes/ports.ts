import { type Model, replicaCount, type Service } from '../../compose/model.js'
import type { Container } from '../../docker/containers.js'
import { groupBy } from '../../lib/lists.js'

export interface HostPort {
  address: string
  port: number
  protocol: string
}

/** A port that a service publishes. With a range, Docker takes any free port from `first` to `last`. */
export interface WantedPort {
  service: string
  target: number
  address: string
  first: number
  last: number
  protocol: string
}

export type PortHolder =
  | { kind: 'container'; name: string; project: string | undefined }
  | { kind: 'process' }
  /** Another checkout is about to publish it. */
  | { kind: 'site'; dir: string }
  /** A service of the same site asks for it too. */
  | { kind: 'service'; service: string }

export interface HeldPort extends HostPort {
  holder: PortHolder
}

export interface PortClash {
  wanted: WantedPort
  /** Of a range, the holder of its first port. */
  holder: PortHolder
}

const ANY_IPV4 = '0.0.0.0'
const ANY_IPV6 = '::'

/** The wanted ports that cannot be published. `oneShots` give their ports back, so others may ask for the same. */
export function findPortClashes(wanted: WantedPort[], heldPorts: HeldPort[], oneShots: string[] = []): PortClash[] {
  const held = groupBy(heldPorts, keyOf)
  const claimed = new Map<string, HeldPort[]>()
  const holderOf = (port: HostPort, taken: Map<string, HeldPort[]>): PortHolder | undefined =>
    taken.get(keyOf(port))?.find(({ address }) => addressesOverlap(address, port.address))?.holder
  return wanted.flatMap((each) => {
    const choices = choicesOf(each)
    const isOneShot = oneShots.includes(each.service)
    const holders = choices.map((port) => holderOf(port, held) ?? (isOneShot ? undefined : holderOf(port, claimed)))
    const [[port], [holder]] = [choices, holders]
    if (holder && !holders.includes(undefined)) return [{ wanted: each, holder }]
    if (port && choices.length === 1 && !isOneShot) {
      const claim: HeldPort = { ...port, holder: { kind: 'service', service: each.service } }
      claimed.set(keyOf(port), [...(claimed.get(keyOf(port)) ?? []), claim])
    }
    return []
  })
}

/** The fixed host ports of the model, once for each container that asks for one. */
export function wantedPorts(model: Model): WantedPort[] {
  return Object.entries(model.services).flatMap(([service, config]) => {
    const ports = (canPublish(model, config) ? (config.ports ?? []) : []).flatMap((mapping) => {
      const { target, published = '', host_ip, protocol = 'tcp' } = mapping
      const { first, last } = rangeOf(published)
      return first > 0 ? [{ service, target, address: host_ip || ANY_IPV4, first, last, protocol }] : []
    })
    return Array.from({ length: replicaCount(config) }, () => ports).flat()
  })
}

export function portsHeldBy(containers: Container[]): HeldPort[] {
  return containers.flatMap(({ name, project, ports }) =>
    ports.map(({ hostIp, hostPort, protocol }) => ({
      address: hostIp || ANY_IPV4,
      port: hostPort,
      protocol,
      holder: { kind: 'container', name, project },
    })),
  )
}

export function choicesOf({ address, first, last, protocol }: WantedPort): HostPort[] {
  return Array.from({ length: last - first + 1 }, (_, index) => ({ address, port: first + index, protocol }))
}

/** Docker publishes on both families where no address is given, and "localhost" may mean either. */
export function withIpv6(port: WantedPort): WantedPort[] {
  return port.address === ANY_IPV4 ? [port, { ...port, address: ANY_IPV6 }] : [port]
}

export function rangeOf(published: string): Pick<WantedPort, 'first' | 'last'> {
  const [first = 0, last = first] = published.split('-').map(Number)
  return { first, last }
}

export function rangeText({ first, last }: Pick<WantedPort, 'first' | 'last'>): string {
  return first === last ? String(first) : `${first}-${last}`
}

export function keyOf({ port, protocol }: HostPort): string {
  return `${port}/${protocol}`
}

function addressesOverlap(a: string, b: string): boolean {
  const any = a.includes(':') ? ANY_IPV6 : ANY_IPV4
  return a.includes(':') === b.includes(':') && (a === b || a === any || b === any)
}

/** Docker publishes nothing for a container that has no bridge to the host. */
function canPublish(model: Model, { network_mode, networks = {} }: Service): boolean {
  if (network_mode) return network_mode === 'bridge'
  return Object.keys(networks).some((key) => {
    const { internal, driver = 'bridge' } = model.networks?.[key] ?? {}
    return !internal && driver === 'bridge'
  })
}
