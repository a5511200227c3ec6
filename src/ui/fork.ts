import { commandText } from '../lib/text.js'
import type { CopyPlan } from '../reconcile/snapshots/copy-plan.js'
import type { ForkResult } from '../workflows/fork/fork.js'
import { adviceLine } from './advice.js'
import { outcomeDocument, outcomeLines } from './outcome.js'
import type { Line } from './output.js'
import { leftOutText } from './saved.js'

/** What the user should know before the copy starts. */
export function copyWarnings({ leftOut, otherImages }: CopyPlan): string[] {
  return [
    ...leftOut.map((each) => `Not copied: ${leftOutText(each)}`),
    ...otherImages.map(
      ({ service, image }) => `${image} wrote the data of ${service}, which has another image in the copy.`,
    ),
  ]
}

export function forkLines({ outcome }: ForkResult): Line[] {
  return [...outcomeLines(outcome), adviceLine(`Work in the copy: ${commandText(['cd', outcome.project.dir])}`)]
}

export function forkDocument({ source, outcome, settings, plan }: ForkResult): object {
  return {
    ...outcomeDocument(outcome),
    source,
    stores: plan?.stores.map(({ name }) => name) ?? [],
    leftOut: plan?.leftOut ?? [],
    files: settings,
  }
}
