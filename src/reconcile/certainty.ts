import type { ServiceHealth } from './health.js'

/** A service may crash a few times while it waits for another one. */
const RESTARTS_ALLOWED = 3

export interface Circumstances {
  /** When the start began. */
  since: number
  /** Since when no service has been starting; absent while one is. */
  quietSince: number | undefined
}

/** Whether waiting longer cannot make this service ready. */
export function isHopeless({ status, container }: ServiceHealth, { since, quietSince }: Circumstances): boolean {
  if (status === 'absent') return quietSince !== undefined
  if (status !== 'failed') return false
  const detail = container?.detail
  if (container?.state === 'restarting')
    return quietSince !== undefined && (detail?.restartCount ?? 0) >= RESTARTS_ALLOWED
  if (container?.state !== 'running' || !detail || detail.startedAt >= since) return true
  // It was unhealthy before, perhaps for want of a service that is now back: it gets one more probe.
  return quietSince !== undefined && (detail.lastProbe?.startedAt ?? 0) > quietSince
}
