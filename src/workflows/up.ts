import { readCacheEntry } from '../cache/entry.js'
import { checkCompose } from '../compose/version.js'
import { SitectlError } from '../lib/errors.js'
import { digest } from '../lib/fingerprint.js'
import { awaitedLater } from '../lib/promises.js'
import { hintsFrom, observe } from '../reconcile/observe/observe.js'
import { type Outcome, outcomeOf } from '../reconcile/outcome.js'
import { makePlan } from '../reconcile/plan/plan.js'
import { type Run, type TimedStep, withSignal } from '../reconcile/run.js'
import type { ExecuteOptions, Execution } from '../reconcile/runner.js'
import { editedFilesWarning } from '../site/health/edited-files.js'
import type { Site } from '../site/site.js'
import { isLocked } from '../state/files.js'
import { isNestedRun } from '../state/nesting.js'
import { readRecord } from '../state/record.js'

export interface ReconcileOptions extends ExecuteOptions {
  dryRun?: boolean
}

/** Observe, plan, and do what is missing. A hit takes no lock and loads nothing that only a change needs. */
export async function reconcile(run: Run, options: ReconcileOptions): Promise<Outcome> {
  const { checkout } = run.site
  checkManaged(run.site)
  if (options.dryRun) return preview(run, await look(run, options))
  checkNotNested(run.site)

  // Every run that changes anything rewrites the record, so an unchanged one shows that none came between.
  const recordBefore = digest(readRecord(checkout.dir))
  // What is seen while another run changes the site proves nothing.
  const unlessOvertaken = (error: unknown): undefined => {
    if (!isLocked(checkout.dir)) throw error
  }
  const first = isLocked(checkout.dir) ? undefined : await look(run, options).catch(unlessOvertaken)
  const plan = first && makePlan(first)
  if (first && plan?.steps.length === 0) return converge(run, first, plan)

  const { withCheckoutLock } = await import('../state/lock.js')
  return withCheckoutLock(checkout, run.reporter.note, async ({ waited, signal }) => {
    const current = first && !waited && digest(readRecord(checkout.dir)) === recordBefore
    return converge(withSignal(run, signal), current ? first : await look(run, options))
  })
}

export async function look(run: Run, options: ExecuteOptions, done: TimedStep[] = []): Promise<Execution> {
  const entry = readCacheEntry(run.site.checkout.dir)
  const observing = awaitedLater(observe(run.site, run.engine, { hints: entry?.hints }))
  // A Compose that has lately run this site is new enough. Its absence explains any other failure, so it goes first.
  if (!entry) await checkCompose(run.site.checkout)
  return { observation: await observing, entry, options, done }
}

/** Unless the plan is empty, the caller holds the lock. */
export async function converge(run: Run, execution: Execution, plan = makePlan(execution)): Promise<Outcome> {
  const isHit = plan.steps.length === 0
  if (isHit) await refreshHints(execution)
  const { observation, done } = isHit
    ? execution
    : await (await import('../reconcile/runner.js')).execute(run, execution)
  const warning = await editedFilesWarning(run.engine, observation, execution.entry?.markedAt ?? 0)
  if (warning) run.reporter.warn(warning)
  return outcomeOf(run.site, observation, { cache: plan.cache, steps: done })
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

async function preview(run: Run, execution: Execution): Promise<Outcome> {
  const { observation, options } = execution
  const plan = makePlan(execution)
  if (plan.steps.length > 0) {
    const { checkGuards } = await import('../site/identity/ownership.js')
    for (const warning of await checkGuards(run.site.checkout, run.engine, observation, options))
      run.reporter.warn(warning)
  }
  return outcomeOf(run.site, observation, plan, true)
}

/** Files that were touched but not changed had to be read. Noting their new stamp spares the next run that. */
async function refreshHints({ entry, observation }: Execution): Promise<void> {
  const hints = hintsFrom(observation)
  if (!entry || Object.keys(hints.contents).every((stamp) => stamp in entry.hints.contents)) return
  const { saveCacheEntry } = await import('../cache/save.js')
  saveCacheEntry({ ...entry, hints })
}
