import { type Model, type Service, sharedServices } from '../../compose/model.js'
import { type Container, replicasByService } from '../../docker/containers.js'
import { mayHaveCrashed } from '../../site/health/crashes.js'
import type { LastStart } from '../../state/last-start.js'
import type { MountState } from './mounts.js'
import type { OneShotFiles } from './one-shot-files.js'

export interface SuspectFacts {
  model: Model
  oneShots: string[]
  mounts: MountState[]
  oneShotFiles: OneShotFiles[]
  containers: Container[]
  last: LastStart | undefined
  at: number
}

/** Returns a test for the containers that must be inspected to tell whether they need a remedy. On most hits, none. */
export function suspectsAmong({
  model,
  oneShots,
  mounts,
  oneShotFiles,
  containers,
  last,
  at,
}: SuspectFacts): (container: Container) => boolean {
  const services = new Set([
    ...comparedServices(model, oneShots, servicesWithNewAddress(containers, last)),
    ...mounts
      .filter((mount) => last?.mounts[mount.key] !== mount.stamp || mayHaveChangedBack(mount, last))
      .map(({ service }) => service),
    ...oneShotFiles.flatMap((files) =>
      files.doubt === undefined && last?.oneShots[files.service] !== files.stamp ? [files.service] : [],
    ),
    ...Object.keys(model.services).filter(
      (name) => last?.hooksUnprovenSince !== undefined && model.services[name]?.post_start,
    ),
  ])
  return (container) =>
    container.role === 'replica' &&
    !container.detail &&
    (services.has(container.service) || mayHaveCrashed(container, model.services[container.service], last?.crashes, at))
}

/** A secret or config that was written since the last start, whatever it holds now. */
export function mayHaveChangedBack({ byContent, type, changedAt }: MountState, last: LastStart | undefined): boolean {
  return byContent && type === 'file' && changedAt > (last?.at ?? 0)
}

/** The services of which it matters which started first. `moved` are those with a new address. */
export function comparedServices(model: Model, oneShots: string[], moved: string[] = []): string[] {
  return Object.entries(model.services).flatMap(([name, service]) => {
    const dependencies = Object.keys(service.depends_on ?? {})
    const others = oneShots.includes(name)
      ? dependencies
      : [...namespaceHosts(service), ...dependencies.filter((each) => moved.includes(each))]
    return others.length > 0 ? [name, ...others] : []
  })
}

/** The running services that have lost an address which they had. */
export function servicesWithNewAddress(containers: Container[], last: LastStart | undefined): string[] {
  return Object.entries(addressesOf(containers)).flatMap(([service, now]) =>
    last?.addresses[service]?.some((address) => !now.includes(address)) ? [service] : [],
  )
}

export function addressesOf(containers: Container[]): Record<string, string[]> {
  const running = replicasByService(
    containers.filter(({ state, addresses }) => state === 'running' && addresses.length > 0),
  )
  return Object.fromEntries([...running].map(([service, own]) => [service, own.flatMap(({ addresses }) => addresses)]))
}

/** The services whose network, processes or shared memory this one joins. */
export function namespaceHosts(service: Service): string[] {
  return sharedServices(service).flatMap((shared) => (shared.key === 'volumes_from' ? [] : [shared.service]))
}
