import type { ServiceHealth } from './health.js'

/** A service may crash a few times while it waits for another one. */
const RESTARTS_ALLOWED = 3
/** What a dependency without a healthcheck is given to boot. */
const BOOT_MS = 30_000

export interface Circumstances {
  /** When the start began. */
  since: number
  at: number
  /** Since when no service has been starting; absent while one is. */
  quietSince: number | undefined
  /** The count of restarts that shows a crash in a try that began after that. */
  restartsAfterQuiet?: number
  /** Something that it may need has just started, and has no healthcheck to say when it is ready. */
  needsBootingService?: boolean
}

/** Whether waiting longer is of no use. */
export function cannotBecomeReady({ status, reason, container }: ServiceHealth, circumstances: Circumstances): boolean {
  const { since, at, quietSince, restartsAfterQuiet = 0, needsBootingService } = circumstances
  if (status === 'absent') return quietSince !== undefined
  if (status !== 'failed') return false
  const detail = container?.detail
  const mayStillRecover = quietSince === undefined || (needsBootingService && at - quietSince < BOOT_MS)
  if (reason.kind === 'restarting' || reason.kind === 'crashing') {
    if (mayStillRecover) return false
    // Only between two tries does it show its exit code, so one more try is given to catch that.
    return (
      (detail?.restartCount ?? 0) >=
      Math.max(RESTARTS_ALLOWED, restartsAfterQuiet) + (reason.kind === 'crashing' ? 1 : 0)
    )
  }
  // It has done no harm, so the rest may start before it is reported.
  if (reason.kind === 'exited' && reason.code === 0) return quietSince !== undefined
  if (container?.state !== 'running' || !detail || detail.startedAt >= since) return true
  // It was unhealthy before, perhaps for want of a service that is now back: it gets one more probe.
  return !mayStillRecover && (detail.lastProbe?.startedAt ?? 0) > (quietSince ?? 0)
}
