import { SitectlError } from '../../lib/errors.js'
import type { Snapshot } from '../../snapshots/library.js'
import { planRestore, type RestoreFacts, type RestorePlan } from './restore-plan.js'

// Where a restore does not give all that the user may be after, another snapshot often has it.

export interface DataElsewhere {
  snapshot: string
  stores: string[]
}

const BEFORE_DELETING = ['clean', 'reset', 'wipe', 'remove']

/** What was deleted in an earlier step than the one that is undone, as by a `down -v` before a `clean`. */
export function deletedEarlier({ survey }: RestoreFacts, undone: Snapshot, all: Snapshot[]): DataElsewhere[] {
  const known = new Set(
    [...undone.stores, ...survey.stores.filter(({ state }) => state === 'present')].map(({ name }) => name),
  )
  return all.flatMap(({ name, automatic, cause, stores }) => {
    if (!automatic || !BEFORE_DELETING.includes(cause.kind)) return []
    const missing = stores.map((store) => store.name).filter((each) => !known.has(each))
    for (const each of missing) known.add(each)
    return missing.length > 0 ? [{ snapshot: name, stores: missing }] : []
  })
}

/** The newest snapshot whose databases today's images wrote. */
export function writtenByTodaysImages(
  facts: RestoreFacts,
  { otherImages }: RestorePlan,
  all: Snapshot[],
): string | undefined {
  if (otherImages.length === 0) return undefined
  return all.find((snapshot) => {
    try {
      const plan = planRestore(facts, snapshot, [])
      return plan.otherImages.length === 0 && plan.stores.some(({ database }) => database)
    } catch (error) {
      if (error instanceof SitectlError) return false
      throw error
    }
  })?.name
}
