import type { Command } from '../../lib/text.js'

export type StepKind = 'init' | 'build' | 'up' | 'down' | 'remove-volume' | 'remove-file'

export interface Step {
  id: number
  kind: StepKind
  /** Every cause, joined by "; ". */
  cause: string
  commands: Command[]
  /** The ids of the steps that it waits for. */
  after: number[]
  /** What it acts on: artifacts, services, containers, a volume or a file. */
  targets: string[]
  /** What else will happen. */
  notes: string[]
}

export interface StepDraft extends Partial<Pick<Step, 'commands' | 'targets' | 'notes'>> {
  kind: StepKind
  causes: string[]
}

/** Numbers the drafts that have a cause, on from `done`. Each waits for the steps of the kind before its own. */
export function numberSteps(drafts: StepDraft[], done: Step[] = []): Step[] {
  const steps = [...done]
  for (const { kind, causes, commands = [], targets = [], notes = [] } of drafts) {
    if (causes.length === 0) continue
    const last = steps.at(-1)
    const after =
      last?.kind === kind ? last.after : steps.filter((step) => step.kind === last?.kind).map(({ id }) => id)
    steps.push({ id: steps.length + 1, kind, cause: causes.join('; '), commands, after, targets, notes })
  }
  return steps.slice(done.length)
}
