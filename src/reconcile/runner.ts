import { setImmediate } from 'node:timers/promises'
import { killContainer, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { hasErrorCode } from '../lib/errors.js'
import type { Observation } from './observe/observe.js'
import type { Run } from './run.js'
import { runBuild } from './steps/build.js'
import { runDown } from './steps/down.js'
import { runFirstStart } from './steps/first-start.js'
import { runInit } from './steps/init.js'
import { runOrphans } from './steps/orphans.js'
import { runReattach } from './steps/reattach.js'
import { runRemoveFile } from './steps/remove-file.js'
import { runRemoveVolume } from './steps/remove-volume.js'
import { runRenew } from './steps/renew.js'
import { runSettle } from './steps/settle.js'
import type { DoneStep, Step } from './steps/step.js'
import { runStop } from './steps/stop.js'
import { runUp } from './steps/up.js'

export interface Performed {
  done: DoneStep[]
  /** The last that a step made. */
  observation?: Observation
}

/** Performs the steps of any plan. After one that has observed afresh, `replan` gives those that are left. */
export async function runSteps(
  run: Run,
  steps: Step[],
  replan?: (observation: Observation, done: Step[]) => Step[],
): Promise<Performed> {
  const performed: Performed = { done: [] }
  for (let [step, ...rest] = steps; step; [step, ...rest] = rest) {
    const { observation, milliseconds } = await timed(run, step)
    performed.done.push({ ...step, milliseconds })
    performed.observation = observation ?? performed.observation
    if (observation && replan) rest = replan(observation, performed.done)
  }
  return performed
}

function perform(run: Run, step: Step): Promise<Observation | undefined> {
  switch (step.kind) {
    case 'settle':
      return runSettle(run, step)
    case 'stop':
      return runStop(run, step)
    case 'orphans':
      return runOrphans(run, step)
    case 'reattach':
      return runReattach(run, step)
    case 'init':
      return runInit(run, step)
    case 'build':
      return runBuild(run, step)
    case 'renew':
      return runRenew(run, step)
    case 'up':
    case 'restart':
      return runUp(run, step)
    case 'first-start':
      return runFirstStart(run, step)
    // Only a run that copies data loads the code for it.
    case 'snapshot':
      return import('./steps/snapshot.js').then(({ runSnapshot }) => runSnapshot(run, step))
    case 'restore':
      return import('./steps/restore.js').then(({ runRestore }) => runRestore(run, step))
    case 'copy':
      return import('./steps/restore.js').then(({ runCopy }) => runCopy(run, step))
    case 'reuse-images':
      return import('./steps/reuse-images.js').then(({ runReuseImages }) => runReuseImages(run, step))
    case 'down':
      return runDown(run, step)
    case 'remove-volume':
      return runRemoveVolume(run, step)
    case 'remove-file':
      return runRemoveFile(run, step)
    case 'remove-image':
      return import('./steps/remove-image.js').then(({ runRemoveImage }) => runRemoveImage(run, step))
    case 'remove-snapshot':
      return import('./steps/remove-snapshot.js').then(({ runRemoveSnapshot }) => runRemoveSnapshot(step))
    case 'forget':
      return import('./steps/forget.js').then(({ runForget }) => runForget(step))
    default:
      throw new Error(`Unknown step: ${(step satisfies never as Step).kind}`)
  }
}

async function timed(run: Run, step: Step): Promise<{ observation?: Observation; milliseconds: number }> {
  const { site, reporter } = run
  site.checkout.signal?.throwIfAborted()
  reporter.stepStarted(step)
  const startedAt = performance.now()
  const end = (succeeded: boolean): number => {
    const milliseconds = Math.round(performance.now() - startedAt)
    reporter.stepEnded(step, milliseconds, succeeded)
    return milliseconds
  }
  try {
    const observation = await perform(run, step)
    // A signal that came during synchronous work is delivered only on the next turn of the event loop.
    await setImmediate()
    site.checkout.signal?.throwIfAborted()
    return { observation, milliseconds: end(true) }
  } catch (error) {
    end(false)
    const wasStopped = site.checkout.signal?.aborted || hasErrorCode(error, 'CommandTimedOut')
    if (wasStopped && 'observation' in step) await stopOneOffs(run, step.observation)
    throw error
  }
}

/** The container of an interrupted `docker compose run` outlives its client when it ignores the signal. */
async function stopOneOffs({ site }: Run, { identity, live }: Observation): Promise<void> {
  if (identity.name === undefined) return
  const older = new Set(live.containers.map(({ id }) => id))
  return withEngine({ ...site.checkout, signal: AbortSignal.timeout(3000) }, async (engine) => {
    const containers = await listContainers(engine, identity.name)
    const started = containers.filter(
      ({ id, role, state }) => role === 'one-off' && state === 'running' && !older.has(id),
    )
    await Promise.all(started.map(({ id }) => killContainer(engine, id)))
  })
}
