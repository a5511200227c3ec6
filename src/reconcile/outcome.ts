import type { Site } from '../site/site.js'
import { type ServiceUrl, urlsOf } from '../site/urls.js'
import type { Observation } from './observe/observe.js'
import { type Condition, conditionsOf } from './plan/conditions.js'
import type { Plan } from './plan/plan.js'
import type { TimedStep } from './run.js'

export interface ProjectIdentity {
  /** Null while the Compose file is yet to be made. */
  name: string | null
  dir: string
}

/** Something that a teardown leaves in place, and why. */
export interface Kept {
  kind: 'volume' | 'file'
  target: string
  reason: string
}

/** What `compose reconcile --json` prints. */
export interface Outcome {
  project: ProjectIdentity
  cache: Plan['cache']
  dryRun: boolean
  conditions: Condition[]
  steps: TimedStep[]
  urls: ServiceUrl[]
  kept?: Kept[]
}

export function outcomeOf(site: Site, observation: Observation, { cache, steps }: Plan, dryRun = false): Outcome {
  return {
    project: identityOf(observation),
    cache,
    dryRun,
    conditions: conditionsOf(observation),
    steps,
    urls: urlsOf(observation.docker.containers, site.checkout.env),
  }
}

export function identityOf({ scope, key }: Observation): ProjectIdentity {
  return { name: scope.project ?? null, dir: key.dir }
}
