import type { Model } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { findSubnetClashes, subnetHas } from '../../site/clashes/subnets.js'
import type { Move } from './move.js'
import type { Situation } from './others.js'
import { nameAfter } from './uses.js'

/** `renamed` are the moves that the networks' names have just made. */
export function moveSubnets({ others, model }: Situation, renamed: Move[]): Move[] {
  const networks = Object.entries(model.networks ?? {}).map(([key, network]) => [
    key,
    { ...network, name: nameAfter('networks', network.name, renamed) },
  ])
  const reserved = others.sites
    .filter(({ reserves }) => reserves)
    .map(({ record }) => ({
      name: '',
      id: '',
      driver: 'bridge',
      subnets: record.uses?.subnets ?? [],
      project: '',
      configHash: '',
    }))
  return findSubnetClashes({ ...model, networks: Object.fromEntries(networks) }, [...others.networks, ...reserved])
    .filter(({ other }) => other.project !== model.name)
    .map(({ subnet }) => ({ kind: 'subnets', from: subnet, mentions: settingsWithin(model, subnet) }))
}

/** The settings that hold one of its addresses. */
function settingsWithin({ services }: Model, subnet: string): string[] {
  const settings = Object.values(services).flatMap(({ environment, dns, extra_hosts }) =>
    Object.entries({ ...environment, dns, extra_hosts }),
  )
  const holdsOne = (value: unknown): boolean =>
    (JSON.stringify(value)?.match(/\d+(\.\d+){3}|[\da-f]+(:[\da-f]*){2,}/gi) ?? []).some((each) =>
      subnetHas(subnet, each),
    )
  return unique(settings.filter(([, value]) => holdsOne(value)).map(([name]) => name))
}
