import { SitectlError } from '../lib/errors.js'
import { fileDigest } from '../lib/fingerprint.js'
import { tellOfBlankOptions, tellOfUnappliedVolumes } from '../reconcile/notices.js'
import { hintsFrom, type Observation } from '../reconcile/observe/observe.js'
import { observeSite } from '../reconcile/observe/observe-site.js'
import { type Outcome, outcomeOf } from '../reconcile/outcome.js'
import { makePlan, type Plan } from '../reconcile/plan/plan.js'
import { type Run, withSignal } from '../reconcile/run.js'
import { withSelection } from '../reconcile/selection.js'
import type { ReconcileOptions } from '../reconcile/steps/step.js'
import type { Site } from '../site/site.js'
import { isLocked, recordFile } from '../state/files.js'
import { isNestedRun } from '../state/nesting.js'

/** Observe, plan, and do what is missing. A hit takes no lock and loads nothing that only a change needs. */
export async function reconcile(whole: Run, options: ReconcileOptions): Promise<Outcome> {
  checkManaged(whole.site)
  const run = await withSelection(whole, options)
  const { checkout } = run.site
  const look = (): Promise<Observation> => observeSite(run, { ...options, expectsHit: true })
  if (options.dryRun) {
    const observation = await look()
    const plan = makePlan(observation, options)
    return plan.steps.length === 0
      ? outcomeOf(observation, plan, true)
      : (await import('./converge.js')).preview(run, observation, options)
  }
  checkNotNested(run.site)

  // Every run that changes anything rewrites the record, so an unchanged one shows that none came between.
  const recordDigest = (): string | undefined => fileDigest(recordFile(checkout))
  const recordBefore = recordDigest()
  // What is seen while another run changes the site proves nothing.
  const unlessOvertaken = (error: unknown): undefined => {
    if (!isLocked(checkout.dir)) throw error
  }
  const first = isLocked(checkout.dir) ? undefined : await look().catch(unlessOvertaken)
  const plan = first && makePlan(first, options)
  if (first && plan?.steps.length === 0) {
    await refreshHints(first)
    return finish(run, first, plan)
  }

  const [{ converge }, { withCheckoutLock }] = await Promise.all([import('./converge.js'), import('../state/lock.js')])
  return withCheckoutLock(checkout, run.reporter.note, async ({ waited, signal }) => {
    const locked = withSignal(run, signal)
    const current = first && !waited && recordDigest() === recordBefore
    const { observation, ...done } = await converge(
      locked,
      current ? first : await observeSite(locked, options),
      options,
    )
    return finish(run, observation, done)
  })
}

export function finish(run: Run, observation: Observation, plan: Plan): Outcome {
  tellOfUnappliedVolumes(run, observation)
  tellOfBlankOptions(run)
  return outcomeOf(observation, plan)
}

export function checkManaged({ managed, checkout }: Site): void {
  if (managed) return
  throw new SitectlError(`${checkout.dir} has no sitectl.yaml, and no context gives it a plugin.`, {
    code: 'NotManaged',
    advice: ['Adopt this project: sitectl init'],
  })
}

export function checkNotNested({ checkout }: Site): void {
  if (!isNestedRun(checkout.dir)) return
  throw new SitectlError("A definition's command cannot reconcile or clean the checkout that is running it.", {
    code: 'NestedRun',
    advice: ['Use docker compose, or another sitectl compose command, in the definition.'],
  })
}

/** Files that were touched but not changed had to be read. Noting their new stamp spares the next run that. */
async function refreshHints(observation: Observation): Promise<void> {
  const { entry } = observation.stored
  const hints = hintsFrom(observation)
  if (!entry || Object.keys(hints.contents).every((stamp) => stamp in entry.hints.contents)) return
  const { saveCacheEntry } = await import('../cache/save.js')
  saveCacheEntry({ ...entry, hints })
}
