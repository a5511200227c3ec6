import { type Model, replicaCount } from '../../compose/model.js'
import { type Container, type ContainerDetail, isAlive, replicasByService } from '../../docker/containers.js'
import { groupBy } from '../../lib/lists.js'
import { type CrashCounts, newCrashes, timeToProve } from './crashes.js'

/** How long a container without a healthcheck must stay up before it counts. */
export const SETTLE_MS = 500

/** `starting` may still become ready; `absent` was never started. */
export type ServiceStatus = 'ready' | 'completed' | 'starting' | 'absent' | 'failed'

/** Why a service has its status. */
export type HealthReason =
  | { kind: 'healthy' | 'running' | 'completed' }
  | { kind: 'just-started' | 'not-healthy-yet' | 'not-completed' | 'hook-running' | 'restarted' }
  | { kind: 'no-container' | 'not-started' | 'stopped' | 'unhealthy' | 'hook-unfinished' }
  | { kind: 'crashing'; crashes: number }
  | { kind: 'no-probe-program'; program: string }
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
  /** These are fine whether they run or have exited 0. */
  mayExit?: string[]
  containers: Container[]
  /** When the containers were listed. */
  at: number
  crashes?: CrashCounts
  /** The post_start hook of a container that started after this is not known to have succeeded. */
  hooksUnprovenSince?: number
  /** Set during a start. It gives the time that each service which crashed before must now stay up. */
  starting?: Map<string, number>
}

type Verdict = Pick<ServiceHealth, 'status' | 'reason'>

/** A clean exit, SIGINT, SIGKILL and SIGTERM. */
export const SIGNAL_CODES: (number | undefined)[] = [0, 130, 137, 143]

const WORST_FIRST: ServiceStatus[] = ['failed', 'absent', 'starting', 'ready', 'completed']

/** The health rule, for every active service. */
export function assessHealth(facts: HealthFacts): ServiceHealth[] {
  const { model, containers } = facts
  const replicas = replicasByService(containers)
  const runners = containers.filter((container) => isHookRunner(container, model))
  const services = Object.entries(model.services).flatMap(([service, config]): ServiceHealth[] => {
    const wanted = replicaCount(config)
    if (wanted === 0) return []
    const own = replicas.get(service) ?? []
    const verdicts: Omit<ServiceHealth, 'service'>[] = own.map((container) => ({
      ...judge(container, facts),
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
  if (facts.starting) return services
  const isStopped = wasStopped(services, facts)
  return services.map((each) => (isStopped || wasAskedToEnd(each) ? asStopped(each) : each))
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

/** Whether it is a container of one of the model's services. */
export function isWantedReplica({ role, service }: Container, model: Model): boolean {
  return role === 'replica' && Object.hasOwn(model.services, service)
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

/** Nothing runs, and something ended as on a signal. A site in which all crashed, or that never came up, differs. */
function wasStopped(services: ServiceHealth[], { containers, oneShots }: HealthFacts): boolean {
  if (containers.some((each) => each.role === 'replica' && (isAlive(each) || each.state === 'created'))) return false
  const failed = services.filter(({ status }) => status === 'failed')
  const endedOnSignal = ({ reason }: ServiceHealth): boolean =>
    reason.kind === 'exited' && SIGNAL_CODES.includes(reason.code)
  return (
    failed.some(endedOnSignal) &&
    failed.every((each) => endedOnSignal(each) || (each.reason.kind === 'exited' && !oneShots.includes(each.service)))
  )
}

/** 143 is the code of SIGTERM, which `stop` sends. A kill may as well come from a lack of memory. */
function wasAskedToEnd({ reason }: ServiceHealth): boolean {
  return reason.kind === 'exited' && reason.code === 143
}

function asStopped(health: ServiceHealth): ServiceHealth {
  return health.status === 'failed' ? { ...health, status: 'absent', reason: { kind: 'stopped' } } : health
}

function judge(container: Container, facts: HealthFacts): Verdict {
  const { service, state, health, exitCode: code, young, detail } = container
  const { at, hooksUnprovenSince = Number.POSITIVE_INFINITY } = facts
  const oneShot = facts.oneShots.includes(service)
  const mayExit = facts.mayExit?.includes(service)
  if (state === 'created') return { status: 'absent', reason: { kind: 'not-started' } }
  if (state === 'exited' && code === 0 && (oneShot || mayExit))
    return { status: 'completed', reason: { kind: 'completed' } }
  if (state === 'exited' || state === 'restarting') return { status: 'failed', reason: { kind: state, code } }
  if (state !== 'running') return { status: 'failed', reason: { kind: 'state', state } }
  if (oneShot) return { status: 'starting', reason: { kind: 'not-completed' } }
  if (health === 'unhealthy') return { status: 'failed', reason: { kind: 'unhealthy' } }
  const upFor = detail ? at - detail.startedAt : Number.POSITIVE_INFINITY
  const crashes = newCrashes(container, facts.crashes)
  const isUnproven = crashes > 0 && upFor < timeToProve(container, facts.crashes)
  if (isUnproven && crashes > 1) return { status: 'failed', reason: { kind: 'crashing', crashes } }
  if (detail && detail.startedAt >= hooksUnprovenSince && facts.model.services[service]?.post_start) {
    return { status: 'failed', reason: { kind: 'hook-unfinished' } }
  }
  if (health === 'starting' && mayExit && !facts.starting?.has(service))
    return { status: 'ready', reason: { kind: 'running' } }
  const program = health === 'starting' ? missingProgramIn(detail) : undefined
  if (program) return { status: 'starting', reason: { kind: 'no-probe-program', program } }
  if (health === 'starting') return { status: 'starting', reason: { kind: 'not-healthy-yet' } }
  const proof = facts.starting?.get(service)
  if ((isUnproven && !health) || (proof !== undefined && upFor < proof))
    return { status: 'starting', reason: { kind: 'restarted' } }
  if (health === 'healthy') return { status: 'ready', reason: { kind: 'healthy' } }
  const settled = !young || (detail !== undefined && upFor >= SETTLE_MS)
  return settled
    ? { status: 'ready', reason: { kind: 'running' } }
    : { status: 'starting', reason: { kind: 'just-started' } }
}

/** The name of the healthcheck's program, if the image lacks it. A path may be one that the start is yet to make. */
function missingProgramIn(detail: ContainerDetail | undefined): string | undefined {
  const { exitCode, output = '' } = detail?.lastProbe ?? {}
  if (![-1, 1, 126, 127, 128].includes(exitCode ?? 0)) return undefined
  return /(?:^|\s)"?([\w.-]+)"?: (?:executable file not found|(?:command )?not found$)/m.exec(output)?.[1]
}

/** A runner that waits its turn, or has succeeded, says nothing about the service. */
function judgeRunner(container: Container): Omit<ServiceHealth, 'service'>[] {
  if (container.state === 'running') return [{ status: 'starting', reason: { kind: 'hook-running' }, container }]
  if (!container.exitCode) return []
  return [{ status: 'failed', reason: { kind: 'hook-failed', code: container.exitCode }, container }]
}
