import type { HealthReason, ServiceHealth, ServiceStatus } from '../site/health/health.js'
import type { RootCauses } from '../site/health/root-cause.js'

/** What the health rule says of a service. */
export interface Verdict {
  name: string
  status: ServiceStatus | 'blocked' | 'unchecked'
  reason: HealthReason | { kind: 'unjudged'; why: 'provider' | 'scaled-to-zero' | 'inactive' | 'no-model' }
  /** The services at the root of what it waits for. */
  blockedBy: string[]
  /** The pre_start runner that keeps it from starting. */
  hookRunner: string | null
}

export function verdictsOf({ services, roots, blockedBy }: RootCauses & { services: ServiceHealth[] }): Verdict[] {
  // In a site that is simply down, nothing blocks anything.
  const active = new Set(roots.filter(({ status }) => status !== 'absent').map(({ service }) => service))
  return services.map(({ service, status, reason, container }) => {
    const blockers = (blockedBy.get(service) ?? []).filter((name) => active.has(name)).sort()
    return {
      name: service,
      status: blockers.length > 0 ? 'blocked' : status,
      reason,
      blockedBy: blockers,
      hookRunner: container && container.role !== 'replica' ? container.name : null,
    }
  })
}
