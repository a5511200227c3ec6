import type { SiteFacts } from '../site/facts.js'
import { type ServiceUrl, urlsOf } from '../site/urls.js'
import type { Observation } from './observe/observe.js'
import { type Condition, conditionsOf } from './plan/conditions.js'
import type { Plan } from './plan/plan.js'
import type { DoneStep } from './steps/step.js'
import type { Kept } from './teardown/choose.js'

export interface ProjectIdentity {
  /** Null while the Compose file is yet to be made. */
  name: string | null
  dir: string
}

/** What a reconcile did, or would do. */
export interface Outcome {
  project: ProjectIdentity
  cache: Plan['cache']
  dryRun: boolean
  conditions: Condition[]
  steps: DoneStep[]
  urls: ServiceUrl[]
  /** The chosen ones, if it was not for the whole site. */
  services?: string[]
  /** The definition's, once the whole site runs. */
  readyMessage?: string
  kept?: Kept[]
}

export function outcomeOf(observation: Observation, { cache, steps }: Plan, dryRun = false): Outcome {
  const urls = urlsOf(observation.live.containers, observation.identity.project.env)
  const conditions = conditionsOf(observation)
  const { definition, services } = observation.wanted
  const isReady = !dryRun && !services && conditions.every(({ causes }) => causes.length === 0)
  const readyMessage = isReady ? definition.ready_message?.trim() : undefined
  return { project: identityOf(observation), cache, dryRun, conditions, steps, urls, services, readyMessage }
}

export function identityOf({ identity }: SiteFacts): ProjectIdentity {
  return { name: identity.name ?? null, dir: identity.project.dir }
}
