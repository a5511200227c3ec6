import type { Model } from '../../compose/model.js'
import { isFine, type ServiceHealth } from './health.js'

export interface RootCauses {
  /** Not ready on their own account, the worst first. */
  roots: ServiceHealth[]
  /** For each of the others, the roots that it waits for. */
  blockedBy: Map<string, string[]>
}

const RANK = { failed: 0, starting: 1, absent: 2, ready: 3, completed: 3 }

/** A service is blocked when something that it depends on, however indirectly, is at least as badly off. */
export function findRootCauses(model: Model, services: ServiceHealth[]): RootCauses {
  const unready = services.filter((each) => !isFine(each)).sort((a, b) => RANK[a.status] - RANK[b.status])
  const ranks = new Map(unready.map(({ service, status }) => [service, RANK[status]]))
  const dependants = dependantsOf(model)

  // The worst go first, so the first to reach a service is the worst thing that it depends on.
  const reached = new Set<string>()
  const blockedBy = new Map<string, string[]>()
  const heldUpBy = ({ service, status }: ServiceHealth, seen: Set<string>): string[] =>
    spread(dependants, service, seen).filter((name) => (ranks.get(name) ?? -1) >= RANK[status])
  const blocked = new Set(unready.flatMap((each) => heldUpBy(each, reached)))
  for (const { service } of services) if (blocked.has(service)) blockedBy.set(service, [])

  const roots = unready.filter(({ service }) => !blocked.has(service))
  for (const root of roots) for (const name of heldUpBy(root, new Set())) blockedBy.get(name)?.push(root.service)
  return { roots, blockedBy }
}

function dependantsOf({ services }: Model): Map<string, string[]> {
  const dependants = new Map(Object.keys(services).map((name): [string, string[]] => [name, []]))
  for (const [name, { depends_on = {} }] of Object.entries(services)) {
    for (const dependency of Object.keys(depends_on)) dependants.get(dependency)?.push(name)
  }
  return dependants
}

/** All that depends on `start`, however indirectly, and is not yet in `seen`, to which it is added. */
function spread(dependants: Map<string, string[]>, start: string, seen: Set<string>): string[] {
  const queue = [start]
  for (const name of queue) {
    for (const next of dependants.get(name) ?? []) {
      if (!seen.has(next)) queue.push(next)
      seen.add(next)
    }
  }
  return queue.slice(1)
}
