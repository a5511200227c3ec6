import { type Model, replicaCount } from '../../compose/model.js'
import { type Container, replicasByService } from '../../docker/containers.js'
import { groupBy } from '../../lib/lists.js'

/** How long a container without a healthcheck must stay up before it counts. */
export const SETTLE_MS = 500

/** `starting` may still become ready; `absent` was never started. */
export type ServiceStatus = 'ready' | 'completed' | 'starting' | 'absent' | 'failed'

export interface ServiceHealth {
  service: string
  status: ServiceStatus
  summary: string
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

type Verdict = Pick<ServiceHealth, 'status' | 'summary'>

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
      const summary = own.length === 0 ? 'no container' : `${own.length} of ${wanted} containers`
      verdicts.push({ status: 'absent', summary, container: undefined })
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

/** "db, web: no container; cache: unhealthy", as a list. */
export function describeServices(services: ServiceHealth[], list = (names: string[]) => names.join(', ')): string[] {
  const groups = groupBy(services, ({ summary }) => summary)
  return [...groups].map(([summary, group]) => `${list(group.map(({ service }) => service))}: ${summary}`)
}

function judge({ state, health, exitCode, young, detail }: Container, oneShot: boolean, at: number): Verdict {
  if (state === 'created') return { status: 'absent', summary: 'not started' }
  if (state === 'exited' && exitCode === 0 && oneShot) return { status: 'completed', summary: 'completed' }
  if (state === 'exited') return { status: 'failed', summary: `exited with code ${exitCode}` }
  if (state === 'restarting') return { status: 'failed', summary: `restarting after exit code ${exitCode}` }
  if (state !== 'running') return { status: 'failed', summary: state }
  if (oneShot) return { status: 'starting', summary: 'has not completed yet' }
  if (health === 'unhealthy') return { status: 'failed', summary: 'unhealthy' }
  if (health === 'starting') return { status: 'starting', summary: 'not healthy yet' }
  if (health === 'healthy') return { status: 'ready', summary: 'healthy' }
  const settled = !young || (detail !== undefined && at - detail.startedAt >= SETTLE_MS)
  return settled ? { status: 'ready', summary: 'running' } : { status: 'starting', summary: 'just started' }
}

/** A runner that waits its turn, or has succeeded, says nothing about the service. */
function judgeRunner(container: Container): Omit<ServiceHealth, 'service'>[] {
  if (container.state === 'running') return [{ status: 'starting', summary: 'pre_start hook running', container }]
  if (!container.exitCode) return []
  return [{ status: 'failed', summary: `pre_start hook exited with code ${container.exitCode}`, container }]
}
