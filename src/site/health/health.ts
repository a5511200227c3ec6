import { type Model, replicaCount } from '../../compose/model.js'
import { type Container, replicasByService } from '../../docker/containers.js'
import { groupBy } from '../../lib/lists.js'

/** How long a container without a healthcheck must stay up before it counts. */
export const SETTLE_MS = 500

/** `starting` may still become ready; `absent` was never started. */
export type ServiceStatus = 'ready' | 'completed' | 'starting' | 'absent' | 'failed'

/** Why a service has its status. */
export type HealthReason =
  | { kind: 'healthy' | 'running' | 'completed' }
  | { kind: 'just-started' | 'not-healthy-yet' | 'not-completed' | 'hook-running' | 'restarted' }
  | { kind: 'no-container' | 'not-started' | 'unhealthy' }
  | { kind: 'too-few'; found: number; wanted: number }
  | { kind: 'exited'; code: number | undefined; outOfMemory?: boolean }
  | { kind: 'restarting' | 'hook-failed'; code: number | undefined }
  | { kind: 'state'; state: string }
  | { kind: 'start-error'; error: string }
  | { kind: 'port-taken'; port: number; holder?: { name: string; project: string | undefined } }

export interface ServiceHealth {
  service: string
  status: ServiceStatus
  reason: HealthReason
  /** The container that decides the status. */
  container: Container | undefined
}

export interface HealthFacts {
  model: Model
  oneShots: string[]
  containers: Container[]
  /** When the containers were listed. */
  at: number
}

type Verdict = Pick<ServiceHealth, 'status' | 'reason'>

const WORST_FIRST: ServiceStatus[] = ['failed', 'absent', 'starting', 'ready', 'completed']

/** The health rule, for every active service. */
export function assessHealth({ model, oneShots, containers, at }: HealthFacts): ServiceHealth[] {
  const replicas = replicasByService(containers)
  const runners = containers.filter((container) => isHookRunner(container, model))
  return Object.entries(model.services).flatMap(([service, config]): ServiceHealth[] => {
    const wanted = replicaCount(config)
    if (wanted === 0) return []
    const own = replicas.get(service) ?? []
    const verdicts: Omit<ServiceHealth, 'service'>[] = own.map((container) => ({
      ...judge(container, oneShots.includes(service), at),
      container,
    }))
    if (own.length < wanted) {
      const reason: HealthReason =
        own.length === 0 ? { kind: 'no-container' } : { kind: 'too-few', found: own.length, wanted }
      verdicts.push({ status: 'absent', reason, container: undefined })
    }
    const gated = own.some(({ state }) => state === 'running') ? [] : runners.filter((each) => each.service === service)
    const hook = gated.flatMap(judgeRunner)[0]
    const [worst] = verdicts.sort((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status))
    return worst ? [{ service, ...(hook ?? worst) }] : []
  })
}

export function isFine({ status }: ServiceHealth): boolean {
  return status === 'ready' || status === 'completed'
}

/** The services that may exit 0: those that another needs to have completed, and those that the definition lists. */
export function oneShotsOf(model: Model, listed: string[] = []): string[] {
  const awaited = Object.values(model.services)
    .flatMap((service) => Object.entries(service.depends_on ?? {}))
    .filter(([, { condition, required }]) => condition === 'service_completed_successfully' && required !== false)
  const names = new Set([...listed, ...awaited.map(([name]) => name)])
  return Object.keys(model.services).filter((name) => names.has(name))
}

/** Before Compose 5.5.1 a runner has no label of its own. */
export function isHookRunner({ role, service }: Container, model: Model | undefined): boolean {
  return role === 'hook' || (role === 'other' && model?.services[service]?.pre_start !== undefined)
}

/** Whether the health rule needs more than a container's summary. */
export function needsDetail({ role, young, health }: Container): boolean {
  return role === 'replica' && young && health === undefined
}

export interface ServiceGroup {
  reason: HealthReason
  services: string[]
}

export function groupByReason(services: ServiceHealth[]): ServiceGroup[] {
  const groups = [...groupBy(services, ({ reason }) => JSON.stringify(reason)).values()]
  return groups.flatMap((group) =>
    group.slice(0, 1).map(({ reason }) => ({ reason, services: group.map(({ service }) => service) })),
  )
}

function judge({ state, health, exitCode: code, young, detail }: Container, oneShot: boolean, at: number): Verdict {
  if (state === 'created') return { status: 'absent', reason: { kind: 'not-started' } }
  if (state === 'exited' && code === 0 && oneShot) return { status: 'completed', reason: { kind: 'completed' } }
  if (state === 'exited' || state === 'restarting') return { status: 'failed', reason: { kind: state, code } }
  if (state !== 'running') return { status: 'failed', reason: { kind: 'state', state } }
  if (oneShot) return { status: 'starting', reason: { kind: 'not-completed' } }
  if (health === 'unhealthy') return { status: 'failed', reason: { kind: 'unhealthy' } }
  if (health === 'starting') return { status: 'starting', reason: { kind: 'not-healthy-yet' } }
  if (health === 'healthy') return { status: 'ready', reason: { kind: 'healthy' } }
  const settled = !young || (detail !== undefined && at - detail.startedAt >= SETTLE_MS)
  return settled
    ? { status: 'ready', reason: { kind: 'running' } }
    : { status: 'starting', reason: { kind: 'just-started' } }
}

/** A runner that waits its turn, or has succeeded, says nothing about the service. */
function judgeRunner(container: Container): Omit<ServiceHealth, 'service'>[] {
  if (container.state === 'running') return [{ status: 'starting', reason: { kind: 'hook-running' }, container }]
  if (!container.exitCode) return []
  return [{ status: 'failed', reason: { kind: 'hook-failed', code: container.exitCode }, container }]
}
