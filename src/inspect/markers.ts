import { imageName, type Model, sharedServices } from '../compose/model.js'
import { isAlive, replicasByService } from '../docker/containers.js'
import { runsImage } from '../docker/images.js'
import { groupBy } from '../lib/lists.js'
import type { RemedyReason } from '../reconcile/causes.js'
import { anyOf } from '../reconcile/observe/config-drift.js'
import type { Observation } from '../reconcile/observe/observe.js'
import { remediesFor } from '../reconcile/plan/remedies.js'

/** `null` is "no information". */
export type Marker = boolean | null

export interface Markers {
  /** `up` would recreate it with the current configuration. */
  recreatePending: Marker
  /** Its image name points to another image than it runs. */
  updateReady: Marker
  /** It holds something that has since been replaced. */
  restartPending: Marker
  /** A one-shot whose last run is out of date. */
  rerunPending: Marker
}

export const NO_INFORMATION: Markers = {
  recreatePending: null,
  updateReady: null,
  restartPending: null,
  rerunPending: null,
}

/** Whatever `up` does about these, the container only has to start again to be current. */
const HELD: (RemedyReason['kind'] | undefined)[] = [
  'mount-replaced',
  'mount-edited',
  'mount-gone',
  'lost-namespace',
  'new-address',
]

/** In an unmanaged checkout, only Compose recreates. */
export function markersOf(observation: Observation, model: Model, managed: boolean): Map<string, Markers> {
  const { identity, live, drift } = observation
  const replicas = replicasByService(live.containers)
  const remedies = groupBy(remediesFor(observation), ({ service }) => service)
  const known = new Map<string, Markers>()
  const markersFor = (name: string): Markers => {
    const service = model.services[name]
    if (!service) return NO_INFORMATION
    const containers = replicas.get(name) ?? []
    const own = remedies.get(name) ?? []
    const image = live.images.get(imageName(model, name, identity.project.settings))
    const isRecreated =
      managed && own.some(({ action, reason }) => action === 'recreate' && !HELD.includes(reason?.kind))
    const lacksFile =
      containers.some(isAlive) &&
      live.mounts.some((each) => each.service === name && each.byContent && each.type === 'missing')
    const markers = known.get(name) ?? {
      recreatePending:
        containers.length > 0 &&
        anyOf([
          isRecreated,
          drift?.has(name) ? (drift.get(name) ?? null) : false,
          // A container goes with the one whose namespace or volumes it shares.
          ...sharedServices(service)
            .map((host) => markersFor(host.service))
            .flatMap((host) => [host.recreatePending, host.updateReady]),
        ]),
      updateReady: image !== undefined && containers.some((container) => !runsImage(container, image)),
      restartPending: anyOf([
        containers.some(isAlive) && own.some(({ reason }) => HELD.includes(reason?.kind)),
        lacksFile && null,
      ]),
      rerunPending: own.some(({ action }) => action === 'rerun'),
    }
    known.set(name, markers)
    return markers
  }
  return new Map(Object.keys(model.services).map((name) => [name, markersFor(name)]))
}
