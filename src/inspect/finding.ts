import type { Model } from '../compose/model.js'
import type { InspectedImage } from '../docker/images.js'
import type { Site } from '../site/site.js'
import type { Preview } from './preview.js'

export interface Finding {
  severity: 'error' | 'warning'
  rule: string
  /** A warning can be a `step` that the site needs before it works, or only advice on `style`. */
  kind?: 'step' | 'style'
  /** The keys that lead to it, such as `services.web.depends_on`. Empty when it concerns a whole file. */
  path: string
  /** "file:line:column", or less where less is known. */
  place: string | null
  message: string
  fix: string
}

/** What a rule says. `at` leads into the Compose files, or into the definition. */
export interface RuleResult extends Pick<Finding, 'severity' | 'rule' | 'kind' | 'message' | 'fix'> {
  at: (string | number)[]
  inDefinition?: boolean
  /** Given where the rule knows better than `at` can tell. */
  place?: string
}

/** What all results share that name a step which the site needs. */
export const NEEDED_STEP = { severity: 'warning', kind: 'step', at: [] } satisfies Partial<RuleResult>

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
  /** The names on the daemon, if a rule needs them and it answers. */
  existing?: Record<'volume' | 'network', string[]>
  preview: Preview
}

export type Rule = (subject: Subject) => RuleResult[] | Promise<RuleResult[]>

/** Before init, a value may still hold a variable, and then says nothing. */
export function isUnresolved(value: string): boolean {
  return value.includes('$')
}
