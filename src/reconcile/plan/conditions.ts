import type { Artifact } from '../../site/artifacts/kind.js'
import { assessHealth, groupByReason, isFine, type ServiceHealth } from '../../site/health/health.js'
import type { Cause, ConditionType } from '../causes.js'
import { healthFacts, type Observation } from '../observe/observe.js'
import { imageCauses } from './build-step.js'
import { firstStartCauses } from './first-start.js'

export interface Condition {
  type: ConditionType
  /** A stable identifier for scripts. */
  reason: string
  /** It holds when there are none. */
  causes: Cause[]
  /** The fingerprint of the definition that was judged. */
  observedGeneration: string
}

const MODEL_PENDING: Cause[] = [{ kind: 'model-pending' }]

export function conditionsOf(observation: Observation): Condition[] {
  const { identity, wanted, stored } = observation
  const condition = (type: ConditionType, causes: Cause[], [ifTrue, ifFalse]: [string, string]): Condition => ({
    type,
    reason: causes.length === 0 ? ifTrue : ifFalse,
    causes,
    observedGeneration: wanted.key.definition,
  })
  const initReason = stored.record.initFinished ? 'InitStateMissing' : 'InitIncomplete'
  const found = healthCauses(unreadyServices(observation))
  // An env file that is yet to be made may turn on other services.
  const unready = !wanted.model || (identity.provisional && found.length === 0) ? MODEL_PENDING : found
  const parts = [
    condition(
      'Initialized',
      [...initCauses(observation), ...updateCauses(observation)],
      ['InitStatePresent', initReason],
    ),
    condition('ImagesAvailable', imageCauses(observation), ['ImagesAvailable', 'ImageBuildRequired']),
    condition('Ready', unready, ['ServicesReady', 'ServicesNotReady']),
  ]
  const unmet = parts.filter(({ causes }) => causes.length > 0).map(({ type }): Cause => ({ kind: 'condition', type }))
  return [
    ...parts,
    condition('Reconciled', [...unmet, ...firstStartCauses(observation)], ['Reconciled', 'ReconcileRequired']),
  ]
}

export function initCauses({ wanted, live, stored }: Observation): Cause[] {
  const existing = new Set(live.volumes.map(({ name }) => name))
  return [
    ...(stored.record.initFinished ? [] : [{ kind: 'init-unfinished' } as const]),
    ...artifactCauses(live.artifacts),
    ...wanted.initVolumes
      .filter(({ name }) => !existing.has(name))
      .map(({ name }): Cause => ({ kind: 'volume-missing', volume: name })),
  ]
}

export function artifactCauses(artifacts: Artifact[]): Cause[] {
  return artifacts.flatMap(({ path, fault }): Cause[] => (fault ? [{ kind: 'artifact', path, fault }] : []))
}

/** Init handles these too, but they are no reason to run its commands. */
export function updateCauses({ live }: Observation): Cause[] {
  return live.artifacts.flatMap(({ path, update }): Cause[] =>
    update ? [{ kind: 'artifact-update', path, update }] : [],
  )
}

export function unreadyServices(observation: Observation): ServiceHealth[] {
  const { model } = observation.wanted
  return model ? assessHealth(healthFacts(model, observation)).filter((service) => !isFine(service)) : []
}

export function healthCauses(services: ServiceHealth[]): Cause[] {
  return groupByReason(services).map((group) => ({ kind: 'health', ...group }))
}
