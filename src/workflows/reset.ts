import { isWithin } from '../lib/files.js'
import type { Observation } from '../reconcile/observe/observe.js'
import { type Outcome, outcomeOf } from '../reconcile/outcome.js'
import { makePlan } from '../reconcile/plan/plan.js'
import { type Run, withSignal } from '../reconcile/run.js'
import type { Step } from '../reconcile/steps/step.js'
import type { Artifact } from '../site/artifacts/artifacts.js'
import { withCheckoutLock } from '../state/lock.js'
import { type Confirm, executeTeardown, prepareTeardown } from './teardown.js'
import { checkManaged, checkNotNested, converge, look, type ReconcileOptions } from './up.js'

/** Removes the declared artifacts and the init volumes, then reconciles with force. */
export async function resetInit(run: Run, asked: ReconcileOptions, confirm: Confirm): Promise<Outcome> {
  // A secret that is lost beside a volume that stays is made anew too, or this would be no way out.
  const options = { ...asked, force: true, newSecrets: true }
  checkManaged(run.site)
  // Looking first also refuses a site that could be torn down but not started again.
  const prepare = () => Promise.all([look(run, options), prepareTeardown(run, 'reset')])
  if (options.dryRun) {
    const [{ observation }, { steps, kept }] = await prepare()
    const rest = makePlan({ observation: afterTeardown(observation, steps), entry: undefined, options, done: steps })
    return { ...outcomeOf(run.site, observation, { ...rest, steps: [...steps, ...rest.steps] }, true), kept }
  }
  checkNotNested(run.site)
  return withCheckoutLock(run.site.checkout, run.reporter.note, async ({ signal }) => {
    const locked = withSignal(run, signal)
    const [, teardown] = await prepare()
    await confirm(teardown)
    const done = await executeTeardown(locked, teardown)
    return { ...(await converge(locked, await look(locked, options, done))), kept: teardown.kept }
  })
}

/** What will be observed once these steps have run. */
function afterTeardown(observation: Observation, steps: Step[]): Observation {
  const targets = (kind: Step['kind']): string[] => steps.flatMap((step) => (step.kind === kind ? step.targets : []))
  const removed = (artifact: Artifact): boolean => targets('remove-file').some((path) => isWithin(path, artifact.path))
  const volumes = observation.docker.volumes.filter(({ name }) => !targets('remove-volume').includes(name))
  return {
    ...observation,
    artifacts: observation.artifacts.map((each) => (removed(each) ? { ...each, fault: 'is missing' } : each)),
    docker: { ...observation.docker, containers: [], volumes },
  }
}
