import { LABEL } from './containers.js'
import type { Engine } from './engine.js'

export interface Volume {
  name: string
  /** The Compose project that created it, and its key there. */
  project: string | undefined
  key: string | undefined
}

export type Labels = Record<string, string> | null

export async function listVolumes(engine: Engine): Promise<Volume[]> {
  const { Volumes } = await engine.get<{ Volumes: { Name: string; Labels: Labels }[] | null }>('/volumes')
  return (Volumes ?? [])
    .map(({ Name, Labels }) => ({ name: Name, project: Labels?.[`${LABEL}project`], key: Labels?.[`${LABEL}volume`] }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
}

export function removeVolume(engine: Engine, name: string): Promise<void> {
  return engine.remove(`/volumes/${encodeURIComponent(name)}`)
}

/** Network ids by name. */
export async function listNetworks(engine: Engine): Promise<Map<string, string>> {
  const networks = await engine.get<{ Name: string; Id: string }[]>('/networks')
  return new Map(networks.map(({ Name, Id }) => [Name, Id]))
}
