import type { LocalSetting } from '../../compose/local-settings/document.js'
import { type Model, NAMESPACE_KEYS, type NetworkResource, type Service } from '../../compose/model.js'
import { digest } from '../../lib/fingerprint.js'
import { type MovedPort, type OwnValues, ownValue } from '../../state/own-values.js'
import { subnetHas } from '../clashes/subnets.js'

/** Those of the moves that today's files still call for. */
export function portsInEffect(declared: Model, { ports = [] }: OwnValues): MovedPort[] {
  return ports.filter((move) =>
    declared.services[move.service]?.ports?.some((each) => each.published === move.declared),
  )
}

/** The settings that turn the declared model into this checkout's. `ports` are the moves that no variable brings about. */
export function settingsFor(declared: Model, own: OwnValues, ports: MovedPort[], project: string): LocalSetting[] {
  const resources = (['volumes', 'networks'] as const).flatMap((kind) =>
    Object.entries(declared[kind] ?? {}).flatMap(([key, { name, external }]) =>
      external ? [] : setting([kind, key, 'name'], ownValue(own[kind], name)),
    ),
  )
  const services = Object.entries(declared.services).flatMap(([name, service]) =>
    [
      ...setting(['image'], ownValue(own.images, service.image)),
      ...containerSettings(declared, service, own),
      ...addressSettings(service, own),
      ...(ports.some((each) => each.service === name) ? [portsSetting(name, service, own)] : []),
    ].map(({ path, value }) => ({ path: ['services', name, ...path], value })),
  )
  const subnets = Object.entries(declared.networks ?? {}).flatMap(([key, each]) =>
    subnetSettings(key, each, own, project),
  )
  return [...services, ...resources, ...subnets]
}

function setting(path: string[], value: LocalSetting['value'] | undefined): LocalSetting[] {
  return value === undefined ? [] : [{ path, value }]
}

/** The other services may call a container by its declared name, so that stays as an alias. */
function containerSettings(model: Model, service: Service, { containers }: OwnValues): LocalSetting[] {
  const renamed = (reference: string): string =>
    reference.replace(/(?<=^container:)[^:]+/, (name) => ownValue(containers, name) ?? name)
  const references = NAMESPACE_KEYS.flatMap((key) => {
    const reference = service[key]
    return reference && renamed(reference) !== reference ? setting([key], renamed(reference)) : []
  })
  const sources = service.volumes_from ?? []
  const borrowed = sources.some((each) => renamed(each) !== each) ? setting(['volumes_from'], sources.map(renamed)) : []
  const name = ownValue(containers, service.container_name)
  const aliases = Object.entries(name ? (service.networks ?? {}) : {})
    .filter(([key]) => !model.networks?.[key]?.external)
    .flatMap(([key, joined]) =>
      setting(['networks', key, 'aliases'], [...(joined?.aliases ?? []), service.container_name]),
    )
  return [...setting(['container_name'], name), ...aliases, ...references, ...borrowed]
}

function portsSetting(name: string, { ports = [] }: Service, own: OwnValues): LocalSetting {
  const value = ports.map((mapping) => {
    const move = own.ports?.find(({ service, declared }) => service === name && declared === mapping.published)
    return { ...mapping, published: move?.published ?? mapping.published }
  })
  return { path: ['ports'], value }
}

function addressSettings({ networks = {} }: Service, { subnets = [] }: OwnValues): LocalSetting[] {
  return Object.entries(networks).flatMap(([key, joined]) =>
    (['ipv4_address', 'ipv6_address'] as const).flatMap((field) => {
      const address = joined?.[field]
      return address && subnets.some((subnet) => subnetHas(subnet, address))
        ? setting(['networks', key, field], null)
        : []
    }),
  )
}

/** Docker chooses an IPv4 subnet itself. Before version 27 it has none for IPv6, so that gets a private one. */
function subnetSettings(key: string, { ipam = {} }: NetworkResource, own: OwnValues, project: string): LocalSetting[] {
  const { config = [] } = ipam
  const kept = config.filter(({ subnet = '' }) => !own.subnets?.includes(subnet))
  if (kept.length === config.length) return []
  const needsIpv6 = config.some((each) => !kept.includes(each) && each.subnet?.includes(':'))
  const hash = digest([project, key])
  const subnet = `fd${hash.slice(0, 2)}:${hash.slice(2, 6)}:${hash.slice(6, 10)}::/64`
  return setting(['networks', key, 'ipam', 'config'], [...kept, ...(needsIpv6 ? [{ subnet }] : [])])
}
