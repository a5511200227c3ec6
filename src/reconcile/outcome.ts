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
  kept?: Kept[]
}

export function outcomeOf(observation: Observation, { cache, steps }: Plan, dryRun = false): Outcome {
  const urls = urlsOf(observation.live.containers, observation.identity.project.env)
  return { project: identityOf(observation), cache, dryRun, conditions: conditionsOf(observation), steps, urls }
}

export function identityOf({ identity }: SiteFacts): ProjectIdentity {
  return { name: identity.name ?? null, dir: identity.project.dir }
}
