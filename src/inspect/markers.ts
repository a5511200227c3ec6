import { isConfigHash } from '../compose/config-hashes.js'
import { imageName, type Model, type Service, sharedServices } from '../compose/model.js'
import type { Container } from '../docker/containers.js'
import { type Image, runsImage } from '../docker/images.js'
import { mountedFiles, startedBefore } from '../reconcile/observe/edited-files.js'

/** `null` is "no information". */
export type Marker = boolean | null

export interface Markers {
  /** `up` would recreate it with the current configuration. */
  recreatePending: Marker
  /** Its image name points to another image than it runs. */
  updateReady: Marker
  /** A mounted secret or config changed after it started. */
  restartPending: Marker
}

export interface MarkerFacts {
  model: Model
  env: NodeJS.ProcessEnv
  /** With `detail` where the service mounts a secret or config. */
  replicas: Map<string, Container[]>
  hashes: Map<string, string>
  images: Map<string, Image>
  /** Containers that Compose would keep, but that sitectl's up recreates for their inline secrets and configs. */
  outdated: (container: Container) => boolean
  /** When each mounted file last changed; absent where that cannot be seen. */
  changedAt: Map<string, number | undefined>
}

export const NO_INFORMATION: Markers = { recreatePending: null, updateReady: null, restartPending: null }

export function markersOf(facts: MarkerFacts): Map<string, Markers> {
  const known = new Map<string, Markers>()
  const markersFor = (name: string): Markers => {
    const service = facts.model.services[name]
    if (!service) return NO_INFORMATION
    const containers = facts.replicas.get(name) ?? []
    const image = facts.images.get(imageName(facts.model, name, facts.env))
    const markers = known.get(name) ?? {
      recreatePending: containers.length > 0 && recreatePending(name, service, containers),
      updateReady: image !== undefined && containers.some((container) => !runsImage(container, image)),
      restartPending: restartPending(facts, service, containers),
    }
    known.set(name, markers)
    return markers
  }
  const recreatePending = (name: string, service: Service, containers: Container[]): Marker => {
    if (containers.some(facts.outdated)) return true
    const hosts = sharedServices(service).map((shared) => shared.service)
    if (changesAtStart(facts.model, service) || !hosts.every((host) => facts.replicas.has(host))) return null
    const hash = facts.hashes.get(name)
    return anyOf([
      ...containers.map(({ configHash }) => (hash && isConfigHash(configHash) ? configHash !== hash : null)),
      // A container goes with the one whose namespace or volumes it shares.
      ...hosts.map(markersFor).flatMap((host) => [host.recreatePending, host.updateReady]),
    ])
  }
  return new Map(Object.keys(facts.model.services).map((name) => [name, markersFor(name)]))
}

function restartPending({ model, changedAt }: MarkerFacts, service: Service, containers: Container[]): Marker {
  const live = containers.filter(({ state }) => state === 'running' || state === 'paused')
  return anyOf(
    mountedFiles(model, service).flatMap((file) => {
      const changed = changedAt.get(file)
      return live.map(({ detail }) => (detail && changed !== undefined ? startedBefore(detail, changed) : null))
    }),
  )
}

/** `up` adds variables and mounts to these services, so `config` cannot give their hash. */
function changesAtStart(model: Model, { use_api_socket, models, depends_on = {} }: Service): boolean {
  return Boolean(use_api_socket || models) || Object.keys(depends_on).some((name) => model.services[name]?.provider)
}

function anyOf(markers: Marker[]): Marker {
  return markers.includes(true) || (markers.includes(null) ? null : false)
}
