import type { Model } from '../../compose/model.js'
import type { Engine } from '../../docker/engine.js'
import type { NameClash } from '../../site/clashes/names.js'
import type { PortClash } from '../../site/clashes/ports.js'
import type { EditedSubnet, SubnetClash } from '../../site/clashes/subnets.js'
import type { Observation } from '../observe/observe.js'
import type { Step } from '../steps/step.js'

/** Something that is certain to fail a build or a start. Paths are relative to the checkout. */
export type Blocker =
  | { kind: 'external-volume' | 'external-network'; name: string }
  | { kind: 'stale-override'; service: string }
  | { kind: 'image'; service: string; image: string }
  | { kind: 'build-secret' | 'mount-source'; service: string; path: string }
  | ({ kind: 'port' } & PortClash)
  | ({ kind: 'container-name' } & NameClash)
  | ({ kind: 'subnet' } & SubnetClash)
  | ({ kind: 'edited-subnet' } & EditedSubnet)

/** What the checks look at: an observation with a model, and the steps that are still to run. */
export interface Subject extends Observation {
  engine: Engine
  model: Model
  steps: Step[]
}
