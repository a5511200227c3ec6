import type { Container } from '../../docker/containers.js'
import type { ServiceHealth } from './health.js'

/** A service may crash a few times while it waits for another one. */
const RESTARTS_ALLOWED = 3
const PROBATION_MS = 3000

export interface Circumstances {
  /** When the start began. */
  since: number
  /** Since when no service has been starting; absent while one is. */
  quietSince: number | undefined
}

/** Whether waiting longer cannot make this service ready. */
export function cannotBecomeReady({ status, container }: ServiceHealth, { since, quietSince }: Circumstances): boolean {
  if (status === 'absent') return quietSince !== undefined
  if (status !== 'failed') return false
  const detail = container?.detail
  if (container?.state === 'restarting')
    return quietSince !== undefined && (detail?.restartCount ?? 0) >= RESTARTS_ALLOWED
  if (container?.state !== 'running' || !detail || detail.startedAt >= since) return true
  // It was unhealthy before, perhaps for want of a service that is now back: it gets one more probe.
  return quietSince !== undefined && (detail.lastProbe?.startedAt ?? 0) > quietSince
}

/** A crash loop looks like a running service between crashes, so after one, half a second proves nothing. */
export function onProbation(health: ServiceHealth, restarted: Container[], at: number): ServiceHealth {
  const isUnproven = ({ service, health: probed, detail }: Container): boolean =>
    service === health.service && !probed && at - (detail?.startedAt ?? 0) < PROBATION_MS
  const container = health.status === 'ready' ? restarted.find(isUnproven) : undefined
  return container ? { ...health, container, status: 'starting', reason: { kind: 'restarted' } } : health
}
