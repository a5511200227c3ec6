import type { Model } from '../../compose/model.js'
import { listContainers } from '../../docker/containers.js'
import { hasErrorCode } from '../../lib/errors.js'
import { waitForHealth } from '../../site/health/wait.js'
import type { Observation } from '../observe/observe.js'
import { unreadyServices } from '../plan/conditions.js'
import type { Run } from '../run.js'
import { runCommands } from './run-commands.js'
import { explainFailedCommand, explainFailedWait } from './start-failures.js'
import type { Step } from './step.js'
import { watchCommands } from './watch-up.js'

export interface Start {
  step: Step
  observation: Observation
  model: Model
  waitSeconds: number
}

/**
 * Runs the up commands and waits for health. Any failure is explained by the service at its root.
 * Resolves to an observation in which every service is ready.
 */
export async function startServices(run: Run, start: Start, observe: () => Promise<Observation>): Promise<Observation> {
  const since = Date.now()
  const deadline = await runUpCommands(run, start, since).catch(async (error: unknown) => {
    if (!(await recoversFromEarlierIllness(run, start, since, error))) throw error
    return runUpCommands(run, start, since)
  })
  for (;;) {
    const result = await waitForHealth(run, start.model, since, deadline)
    if (result !== 'ready') throw await explainFailedWait(run, start, since, result)
    const observation = await observe()
    // A service can fail just after the wait has passed it.
    if (unreadyServices(observation).length === 0) return observation
  }
}

/** Resolves to the time by which the services must be ready. */
async function runUpCommands(run: Run, start: Start, since: number): Promise<number> {
  const { checkout } = run.site
  const stop = new AbortController()
  const ended = new AbortController()
  const signal = AbortSignal.any([stop.signal, ...(checkout.signal ? [checkout.signal] : [])])
  const [ran, watched] = await Promise.allSettled([
    runCommands({ ...checkout, signal }, start.step.commands, run.reporter).finally(() => ended.abort()),
    watchCommands(run, start, since, ended.signal).finally(() => stop.abort()),
  ])
  checkout.signal?.throwIfAborted()
  if (watched.status === 'rejected') throw watched.reason
  const { result, deadline = Date.now() + start.waitSeconds * 1000 } = watched.value
  if (result) throw await explainFailedWait(run, start, since, result)
  if (ran.status === 'rejected') throw await explainFailedCommand(run, start, since, ran.reason)
  return deadline
}

/** Compose gives up at once on a dependency that was unhealthy for want of a service which it has just started. */
async function recoversFromEarlierIllness(run: Run, start: Start, since: number, error: unknown): Promise<boolean> {
  const { model, observation, waitSeconds } = start
  const ill = new Set(observation.docker.containers.filter(({ health }) => health === 'unhealthy').map(({ id }) => id))
  if (ill.size === 0 || !hasErrorCode(error, 'ServicesNotReady')) return false
  await waitForHealth(run, model, since, since + waitSeconds * 1000)
  const containers = await listContainers(run.engine, model.name)
  return containers.some(({ id, health }) => ill.has(id) && health === 'healthy')
}
