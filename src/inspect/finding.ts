import type { Model } from '../compose/model.js'
import type { InspectedImage } from '../docker/images.js'
import type { Site } from '../site/site.js'

export interface Finding {
  severity: 'error' | 'warning'
  rule: string
  /** The keys that lead to it, such as `services.web.depends_on`. Empty when it concerns a whole file. */
  path: string
  /** "file:line:column", or less where less is known. */
  place: string | null
  message: string
  fix: string
}

/** What a rule says. `at` leads into the Compose files, or into the definition. */
export interface RuleResult extends Pick<Finding, 'severity' | 'rule' | 'message' | 'fix'> {
  at: (string | number)[]
  inDefinition?: boolean
  /** Given where the rule knows better than `at` can tell. */
  place?: string
}

/** What the rules look at. */
export interface Subject {
  site: Site
  env: NodeJS.ProcessEnv
  /** The active services. */
  model: Model
  /** Those of every profile. */
  whole: Model
  /** The local images that a rule has to see, by service. */
  images: Map<string, InspectedImage>
}

export type Rule = (subject: Subject) => RuleResult[] | Promise<RuleResult[]>

/** Before init, a value may still hold a variable, and then says nothing. */
export function isUnresolved(value: string): boolean {
  return value.includes('$')
}
