import type { Model } from '../docker/model.js'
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
  const unready = new Map(services.filter((each) => !isFine(each)).map((each) => [each.service, each]))
  const blockersOf = ({ service, status }: ServiceHealth): string[] => {
    const reached = new Set(dependenciesOf(model, service))
    for (const name of reached) for (const next of dependenciesOf(model, name)) reached.add(next)
    return [...reached].filter((name) => RANK[unready.get(name)?.status ?? 'ready'] <= RANK[status])
  }
  const blockers = new Map([...unready.values()].map((each) => [each.service, blockersOf(each)]))
  const isRoot = (name: string): boolean => blockers.get(name)?.length === 0
  return {
    roots: [...unready.values()]
      .filter(({ service }) => isRoot(service))
      .sort((a, b) => RANK[a.status] - RANK[b.status]),
    blockedBy: new Map([...blockers].flatMap(([name, all]) => (isRoot(name) ? [] : [[name, all.filter(isRoot)]]))),
  }
}

function dependenciesOf(model: Model, service: string): string[] {
  return Object.keys(model.services[service]?.depends_on ?? {})
}
