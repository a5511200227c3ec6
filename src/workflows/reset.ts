import { isWithin } from '../lib/files.js'
import { checkCredentials } from '../reconcile/guards.js'
import type { Observation, Surveyed } from '../reconcile/observe/observe.js'
import { observeSite } from '../reconcile/observe/observe-site.js'
import { surveyForStart } from '../reconcile/observe/start-survey.js'
import { type Outcome, outcomeOf } from '../reconcile/outcome.js'
import { makePlan } from '../reconcile/plan/plan.js'
import { preflight } from '../reconcile/preflight.js'
import { type Run, withSignal } from '../reconcile/run.js'
import type { ReconcileOptions } from '../reconcile/steps/step.js'
import { removedBy } from '../reconcile/teardown/plan.js'
import type { Artifact } from '../site/artifacts/kind.js'
import type { DataStore } from '../site/data/stores.js'
import { withCheckoutLock } from '../state/lock.js'
import { withoutStores } from '../state/record.js'
import { converge } from './converge.js'
import { type Confirm, performTeardown, prepareTeardown, type Teardown } from './teardown.js'
import { checkManaged, checkNotNested, finish } from './up.js'

/** Removes the declared artifacts and the data that init sets up, then reconciles with force. */
export async function resetInit(
  run: Run,
  asked: ReconcileOptions,
  confirm: Confirm,
): Promise<{ outcome: Outcome; teardown: Teardown }> {
  // Data that the site no longer mounts does not keep a lost secret from being made again, or this would be no way out.
  const options = { ...asked, force: true, newSecrets: true, noSnapshot: true }
  checkManaged(run.site)
  // Looking first also refuses a site that could be torn down but not started again.
  const prepare = async (): Promise<{ before: Observation; after: Surveyed; teardown: Teardown }> => {
    const [before, teardown] = await Promise.all([
      observeSite(run),
      prepareTeardown(run, 'reset', asked.noSnapshot ?? false),
    ])
    const after = afterTeardown({ ...before, survey: await surveyForStart(run, before) }, teardown)
    if (!asked.newSecrets)
      await checkCredentials(
        run,
        before,
        after.survey.stores.filter(({ inUse }) => inUse),
      )
    await preflight(run, after, options)
    return { before, after, teardown }
  }
  if (options.dryRun) {
    const { before, after, teardown } = await prepare()
    const { steps, kept } = teardown
    const rest = makePlan(after, options, steps)
    return { outcome: { ...outcomeOf(before, { ...rest, steps: [...steps, ...rest.steps] }, true), kept }, teardown }
  }
  checkNotNested(run.site)
  return withCheckoutLock(run.site.checkout, run.reporter.note, async ({ signal }) => {
    const locked = withSignal(run, signal)
    const { teardown } = await prepare()
    const { done } = await performTeardown(locked, teardown, confirm)
    const { observation, ...plan } = await converge(locked, await observeSite(locked), options, done)
    return { outcome: { ...finish(run, observation, plan), kept: teardown.kept }, teardown }
  })
}

/** What will be observed once the teardown has run. */
function afterTeardown(observation: Surveyed, { steps, removedStores }: Teardown): Surveyed {
  const { live, stored, survey } = observation
  const removed = removedBy(steps)
  const goes = ({ path }: Artifact): boolean => removed.some((each) => isWithin(each, path))
  const stores = survey.stores.map(
    (store): DataStore => (removedStores.includes(store.source) ? { ...store, state: 'absent' } : store),
  )
  return {
    ...observation,
    live: {
      ...live,
      artifacts: live.artifacts.map((each) => (goes(each) ? { ...each, fault: 'missing' } : each)),
      containers: [],
      volumes: live.volumes.filter(({ name }) => !removed.includes(name)),
    },
    stored: { ...stored, record: withoutStores(stored.record, removedStores), entry: undefined },
    survey: { ...survey, stores, strays: [] },
  }
}
