import type { Service } from '../../compose/model.js'
import type { Container } from '../../docker/containers.js'
import type { LastStart } from '../../state/last-start.js'

// A container that keeps crashing looks fine between two crashes. Only its count of restarts tells.

export type CrashCounts = LastStart['crashes']

const SHORTEST_PROOF_MS = 3000
const QUICK_CRASH_PROOF_MS = 20_000
const LONGEST_PROOF_MS = 10 * 60_000
/** Docker waits this long before a restart only after several runs of under ten seconds. */
const LONG_BACK_OFF_MS = 750

/** Whether it is worth inspecting, because Docker may have restarted it since its crashes were counted. */
export function mayHaveCrashed(
  { state, upAtMost }: Container,
  service: Service | undefined,
  known: CrashCounts | undefined,
  at: number,
): boolean {
  const restarts = (service?.restart ?? 'no') !== 'no' || service?.deploy?.restart_policy !== undefined
  return restarts && (state === 'restarting' || (upAtMost < at - (known?.at ?? 0) && upAtMost <= LONGEST_PROOF_MS))
}

/** A restart by hand sets Docker's count back to zero. */
export function newCrashes({ id, state, detail }: Container, known: CrashCounts | undefined): number {
  if (!detail || (state === 'running' && detail.startedAt <= (known?.at ?? 0))) return 0
  const earlier = known?.counts[id] ?? 0
  return detail.restartCount > earlier ? detail.restartCount - earlier : detail.restartCount
}

/** How long it must stay up to show that its crashes are over: twice as long as its runs have lasted. */
export function timeToProve(container: Container, known: CrashCounts | undefined): number {
  const crashes = newCrashes(container, known)
  if (!container.detail || crashes === 0) return 0
  if (crashes === 1) return SHORTEST_PROOF_MS
  const { createdAt, startedAt, finishedAt } = container.detail
  // This is too long where all the crashes came late, which the limit makes up for.
  const meanRun = (startedAt - Math.max(createdAt, known?.at ?? 0)) / crashes
  const limit = crashes < 4 || startedAt - finishedAt >= LONG_BACK_OFF_MS ? QUICK_CRASH_PROOF_MS : LONGEST_PROOF_MS
  return Math.max(SHORTEST_PROOF_MS, Math.min(2 * meanRun, limit))
}
