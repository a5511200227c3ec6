import { LABEL } from './containers.js'
import type { Engine } from './engine.js'

export interface Volume {
  name: string
  /** The Compose project that created it, and its key there. */
  project: string | undefined
  key: string | undefined
  createdAt: string | undefined
  driver: string
  options: Record<string, string>
  /** Less Compose's own. */
  labels: Record<string, string>
}

export type Labels = Record<string, string> | null

interface Summary {
  Name: string
  CreatedAt?: string
  Driver: string
  Options: Labels
  Labels: Labels
}

export async function listVolumes(engine: Engine): Promise<Volume[]> {
  const { Volumes } = await engine.get<{ Volumes: Summary[] | null }>('/volumes')
  return (Volumes ?? [])
    .map(({ Name, CreatedAt, Driver, Options, Labels }) => ({
      name: Name,
      project: Labels?.[`${LABEL}project`],
      key: Labels?.[`${LABEL}volume`],
      createdAt: CreatedAt,
      driver: Driver,
      options: Options ?? {},
      labels: Object.fromEntries(Object.entries(Labels ?? {}).filter(([name]) => !name.startsWith(LABEL))),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
}

export function isAnonymous(volume: string): boolean {
  return /^[0-9a-f]{64}$/.test(volume)
}

export function removeVolume(engine: Engine, name: string): Promise<void> {
  return engine.remove(`/volumes/${encodeURIComponent(name)}`)
}

export interface Network {
  name: string
  id: string
  driver: string
  subnets: string[]
  /** The Compose project that created it. */
  project: string | undefined
  /** What lets Compose see that its definition has changed. Older versions write none. */
  configHash: string | undefined
}

interface NetworkSummary {
  Name: string
  Id: string
  Driver: string
  IPAM?: { Config?: { Subnet?: string }[] | null } | null
  Labels: Labels
}

export async function describeNetworks(engine: Engine): Promise<Network[]> {
  const networks = await engine.get<NetworkSummary[]>('/networks')
  return networks.map(({ Name, Id, Driver, IPAM, Labels }) => ({
    name: Name,
    id: Id,
    driver: Driver,
    subnets: (IPAM?.Config ?? []).flatMap(({ Subnet }) => Subnet || []),
    project: Labels?.[`${LABEL}project`],
    configHash: Labels?.[`${LABEL}config-hash`],
  }))
}

/** Network ids by name. */
export async function listNetworks(engine: Engine): Promise<Map<string, string>> {
  return new Map((await describeNetworks(engine)).map(({ name, id }) => [name, id]))
}

export function removeNetwork(engine: Engine, id: string): Promise<void> {
  return engine.remove(`/networks/${id}`)
}
