import { BlockList, isIP } from 'node:net'
import { type Model, type NetworkResource, replicaCount } from '../../compose/model.js'
import type { Network } from '../../docker/resources.js'
import { unique } from '../../lib/lists.js'

export interface SubnetClash {
  network: string
  subnet: string
  other: { name: string; subnet: string; project: string | undefined }
}

/** A network that exists without the subnet that the model gives it. */
export interface EditedSubnet {
  network: Network
  subnet: string
}

/** The fixed subnets that Docker would refuse, because another bridge network has some of their addresses. */
export function findSubnetClashes(model: Model, existing: Network[]): SubnetClash[] {
  const edited = findEditedSubnets(model, existing).map(({ network }) => network)
  const staying = existing.filter((network) => !edited.includes(network))
  const taken = staying
    .filter(({ driver }) => driver === 'bridge')
    .flatMap(({ name, subnets, project }) => subnets.map((subnet) => ({ name, subnet, project })))
  const toCreate = networksUsed(model).filter(
    ({ name, driver = 'bridge' }) => driver === 'bridge' && !staying.some((each) => each.name === name),
  )
  return toCreate.flatMap((network) =>
    fixedSubnets(network).flatMap((subnet) => {
      const other = taken.find((each) => contains(each.subnet, subnet) || contains(subnet, each.subnet))
      if (other) return [{ network: network.name, subnet, other }]
      taken.push({ name: network.name, subnet, project: model.name })
      return []
    }),
  )
}

export function findEditedSubnets(model: Model, existing: Network[]): EditedSubnet[] {
  return networksUsed(model).flatMap((wanted) => {
    const network = existing.find(({ name, project }) => name === wanted.name && project === model.name)
    const isApplied = (subnet: string): boolean =>
      network?.subnets.some((each) => contains(each, subnet) && contains(subnet, each)) === true
    const subnet = fixedSubnets(wanted).find((each) => !isApplied(each))
    return network && subnet ? [{ network, subnet }] : []
  })
}

/** The networks that the model's containers join. */
export function networksUsed(model: Model): NetworkResource[] {
  const services = Object.values(model.services).filter((service) => replicaCount(service) > 0)
  return unique(services.flatMap(({ networks = {} }) => Object.keys(networks))).flatMap(
    (key) => model.networks?.[key] ?? [],
  )
}

export function fixedSubnets({ external, enable_ipv6, ipam = {} }: NetworkResource): string[] {
  if (external || (ipam.driver ?? 'default') !== 'default') return []
  return (ipam.config ?? []).flatMap(({ subnet = '' }) => {
    const parsed = parse(subnet)
    return parsed && (parsed.family === 'ipv4' || enable_ipv6) ? [subnet] : []
  })
}

export function subnetHas(subnet: string, address: string): boolean {
  return contains(subnet, `${address}/${address.includes(':') ? 128 : 32}`)
}

function contains(outer: string, inner: string): boolean {
  const [large, small] = [parse(outer), parse(inner)]
  if (!large || large.family !== small?.family || large.prefix > small.prefix) return false
  const addresses = new BlockList()
  addresses.addSubnet(large.address, large.prefix, large.family)
  return addresses.check(small.address, small.family)
}

/** A malformed subnet is left to Docker, which names it. */
function parse(subnet: string): { address: string; prefix: number; family: 'ipv4' | 'ipv6' } | undefined {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(subnet) ?? []
  const [version, prefix] = [isIP(address), Number(bits)]
  if (version === 0 || prefix > (version === 4 ? 32 : 128)) return undefined
  return { address, prefix, family: version === 4 ? 'ipv4' : 'ipv6' }
}
