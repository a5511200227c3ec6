import { describeFaults } from '../../site/artifacts/artifacts.js'
import { assessHealth, describeServices, isFine, type ServiceHealth } from '../../site/health/health.js'
import { healthFacts, type Observation } from '../observe/observe.js'
import { buildNeeds } from './build-needs.js'

export interface Condition {
  type: 'Initialized' | 'ImagesAvailable' | 'Ready' | 'Reconciled'
  status: 'True' | 'False'
  /** A stable identifier for scripts. */
  reason: string
  /** Names every cause. */
  message: string
  /** The fingerprint of the definition that was judged. */
  observedGeneration: string
}

const INIT_INCOMPLETE = 'the last init did not finish'
export const MODEL_PENDING = 'the Compose model cannot load until init has run'

export function conditionsOf(observation: Observation): Condition[] {
  const condition = (type: Condition['type'], causes: string[], [ifTrue, ifFalse]: [string, string]): Condition => ({
    type,
    status: causes.length === 0 ? 'True' : 'False',
    reason: causes.length === 0 ? ifTrue : ifFalse,
    message: causes.join('; '),
    observedGeneration: observation.key.definition,
  })
  const init = initCauses(observation)
  const initReason = observation.record.initFinished ? 'InitStateMissing' : 'InitIncomplete'
  const unready = observation.model ? describeServices(unreadyServices(observation)) : [MODEL_PENDING]
  const parts = [
    condition('Initialized', init, ['InitStatePresent', initReason]),
    condition('ImagesAvailable', imageCauses(observation), ['ImagesAvailable', 'ImageBuildRequired']),
    condition('Ready', unready, ['ServicesReady', 'ServicesNotReady']),
  ]
  const unmet = parts.filter(({ status }) => status === 'False').map(({ type }) => `${type} is false`)
  return [...parts, condition('Reconciled', unmet, ['Reconciled', 'ReconcileRequired'])]
}

export function initCauses({ record, artifacts, initVolumes, docker }: Observation): string[] {
  const existing = new Set(docker.volumes.map(({ name }) => name))
  return [
    ...(record.initFinished ? [] : [INIT_INCOMPLETE]),
    ...describeFaults(artifacts),
    ...initVolumes.filter(({ name }) => !existing.has(name)).map(({ name }) => `volume ${name} is missing`),
  ]
}

export function unreadyServices(observation: Observation): ServiceHealth[] {
  const { model } = observation
  return model ? assessHealth(healthFacts(model, observation)).filter((service) => !isFine(service)) : []
}

/** Without a model, only the definition can say that nothing is built here. */
export function mayBuildUnseen({ model, definition: { images } }: Observation): boolean {
  return !model && (images?.some(({ build_policy }) => build_policy !== 'Never') ?? true)
}

function imageCauses(observation: Observation): string[] {
  if (mayBuildUnseen(observation)) return [MODEL_PENDING]
  return buildNeeds(observation.builds, observation.record.images).flatMap(({ stale, cause }) => (stale ? [cause] : []))
}
