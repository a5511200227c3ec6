import { type Model, replicaCount } from '../compose/model.js'
import { type Container, type Health, replicasByService } from '../docker/containers.js'
import { SitectlError } from '../lib/errors.js'
import { foresee, pendingSteps } from '../reconcile/foresee.js'
import { checkNoUnfinishedRestore, checkOwnership } from '../reconcile/guards.js'
import { upHasOwnContext } from '../reconcile/observe/config-drift.js'
import { healthFacts, type Observation } from '../reconcile/observe/observe.js'
import { observeSite } from '../reconcile/observe/observe-site.js'
import { identityOf, type ProjectIdentity } from '../reconcile/outcome.js'
import { type Condition, conditionsOf } from '../reconcile/plan/conditions.js'
import { makePlan } from '../reconcile/plan/plan.js'
import { preflight } from '../reconcile/preflight.js'
import type { Run } from '../reconcile/run.js'
import type { Step } from '../reconcile/steps/step.js'
import { type Diagnosis, diagnose } from '../site/health/diagnose.js'
import { assessHealth } from '../site/health/health.js'
import { findRootCauses } from '../site/health/root-cause.js'
import { urlsOf } from '../site/urls.js'
import { type Markers, markersOf, NO_INFORMATION } from './markers.js'
import { type Verdict, verdictsOf } from './verdicts.js'

export interface ServiceReport extends Markers, Verdict {
  /** Docker's word for the container that is worst off, or `missing`. */
  state: string
  health: Health | null
  running: number
  replicas: number
  urls: string[]
}

export interface Status {
  project: ProjectIdentity
  conditions: Condition[]
  services: ServiceReport[]
  /** Containers of services that the model lacks: orphans, and those of inactive profiles. */
  others: ServiceReport[]
  diagnosis: Diagnosis | undefined
  /** What an up would do now. */
  pending: Step[]
  /** Why an up would be refused. */
  refusal: SitectlError | undefined
  notes: string[]
}

export async function readStatus(run: Run): Promise<Status> {
  const found = await observeSite(run, { expectsHit: true })
  const isHit = makePlan(found, {}).steps.length === 0
  const observation = isHit ? found : await foresee(run, found)
  const { model } = observation.wanted
  const replicas = replicasByService(observation.live.containers)
  const { verdicts, diagnosis, markers } = model ? await examine(run, observation, model) : UNEXAMINED

  const report = (name: string): ServiceReport => {
    const containers = replicas.get(name) ?? []
    const service = model?.services[name]
    const worst = containers.find(({ state }) => state !== 'running') ?? containers[0]
    return {
      ...(verdicts.get(name) ?? unjudged(name, model)),
      state: worst?.state ?? 'missing',
      health: healthOf(containers),
      running: containers.filter(({ state }) => state === 'running').length,
      replicas: service ? replicaCount(service) : containers.length,
      ...(markers.get(name) ?? NO_INFORMATION),
      urls: urlsOf(containers, run.site.checkout.env).map(({ url }) => url),
    }
  }
  const active = new Set(model ? Object.keys(model.services) : replicas.keys())
  const refusal = await refusalOf(run, observation)
  return {
    project: identityOf(observation),
    conditions: conditionsOf(observation),
    services: [...active].sort().map(report),
    others: [...replicas.keys()].filter((name) => !active.has(name)).map(report),
    diagnosis,
    refusal,
    pending: run.site.managed && !refusal ? pendingSteps(makePlan(observation, {}).steps) : [],
    notes: [
      ...(observation.stored.record.stoppedForCopy && !isHit
        ? ['A snapshot was cut short, and left services stopped. The data is as it was.']
        : []),
      ...(refusal ? [refusal.message, ...refusal.details.map((line) => `  ${line}`)] : []),
      ...(upHasOwnContext(observation.wanted.definition) && replicas.size > 0
        ? ["The definition's up command has files or variables of its own, so what it would recreate is not known."]
        : []),
    ],
  }
}

async function refusalOf(run: Run, observation: Observation): Promise<SitectlError | undefined> {
  const { survey, identity } = observation
  if (!survey) return undefined
  try {
    if (run.site.managed) await preflight(run, { ...observation, survey }, {})
    else if (!identity.provisional) {
      checkOwnership(run, observation, survey)
      checkNoUnfinishedRestore(observation, survey.stores)
    }
    return undefined
  } catch (error) {
    if (error instanceof SitectlError && !run.site.checkout.signal?.aborted) return error
    throw error
  }
}

interface Examination {
  verdicts: Map<string, Verdict>
  diagnosis: Status['diagnosis']
  markers: Map<string, Markers>
}

const UNEXAMINED: Examination = { verdicts: new Map(), diagnosis: undefined, markers: new Map() }

async function examine(run: Run, observation: Observation, model: Model): Promise<Examination> {
  const services = assessHealth(healthFacts(model, observation))
  // A container that Docker could not start looks like one that was never started, until it is inspected.
  const suspect = services.some(({ status, container }) => status === 'failed' || container?.state === 'created')
  const diagnosed = suspect ? await diagnose({ ...run, model }, { ...observation.live, services }) : undefined
  const verdicts = verdictsOf(diagnosed ?? { services, ...findRootCauses(model, services) })
  return {
    verdicts: new Map(verdicts.map((verdict) => [verdict.name, verdict])),
    diagnosis: diagnosed?.roots[0]?.status === 'failed' ? diagnosed : undefined,
    markers: markersOf(observation, model, run.site.managed),
  }
}

function unjudged(name: string, model: Model | undefined): Verdict {
  const service = model?.services[name]
  const inModel = service?.provider ? 'provider' : 'scaled-to-zero'
  const why = service ? inModel : model ? 'inactive' : 'no-model'
  return { name, status: 'unchecked', reason: { kind: 'unjudged', why }, blockedBy: [], hookRunner: null }
}

function healthOf(containers: Container[]): Health | null {
  const worstFirst = ['unhealthy', 'starting', 'healthy'] as const
  return worstFirst.find((word) => containers.some(({ health }) => health === word)) ?? null
}
