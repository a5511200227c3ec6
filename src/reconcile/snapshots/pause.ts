import { startOrder } from '../../compose/dependencies.js'
import type { Model } from '../../compose/model.js'
import { type Container, isAlive, listContainers, stopContainer } from '../../docker/containers.js'
import { type Engine, withEngine } from '../../docker/engine.js'
import { groupBy } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import { mountsStore } from '../../site/data/mounting.js'
import type { DataStore } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { isFine, oneShotsOf } from '../../site/health/health.js'
import { HealthWatcher } from '../../site/health/watcher.js'
import { bestModel } from '../../site/identity/identify.js'
import { namespaceHosts } from '../observe/suspects.js'
import type { Run } from '../run.js'
import { runStop } from '../steps/stop.js'

/** How long a service is given to be healthy before those that depend on it start all the same. */
const STAGE_WAIT_SECONDS = 120

/** The containers that were stopped for a copy. */
export interface Paused {
  model: Model | undefined
  containers: Container[]
}

/** Finds what runs on these stores, with whatever shares the network or processes of that. */
export async function containersOn(
  { engine }: Run,
  { identity }: SiteFacts,
  stores: DataStore[],
  writable: boolean,
): Promise<Paused> {
  const model = bestModel(identity.loaded)
  const alive = (await listContainers(engine, identity.name)).filter(isAlive)
  const direct = alive.filter((each) =>
    stores.some((store) => mountsStore(each, store, identity.project.dir, { writable })),
  )
  const joinsOne = ({ service }: Container): boolean =>
    namespaceHosts(model?.services[service] ?? {}).some((host) => direct.some((each) => each.service === host))
  return { model, containers: alive.filter((each) => direct.includes(each) || joinsOne(each)) }
}

/** Stops dependants first, so that a database outlives its last writes. */
export async function stopForCopy(run: Run, paused: Paused): Promise<void> {
  // Stopping a `run --rm` container would remove it, and end the user's work in it.
  for (const { id } of oneOffsOf(paused)) await run.engine.post(`/containers/${id}/pause`)
  for (const containers of stagesOf(paused).toReversed()) await runStop(run, { containers })
}

/** Starts exactly those again, in order. It also works after an interrupt, but then waits for nothing. */
export async function resume({ site, reporter }: Run, paused: Paused): Promise<void> {
  const { signal, ...checkout } = site.checkout
  await withEngine(checkout, async (engine) => {
    for (const stage of stagesOf(paused)) {
      for (const { id } of stage) {
        // A stop that was interrupted goes on in the daemon, and would end the container after its start.
        if (signal?.aborted) await stopContainer(engine, id)
        await engine.post(`/containers/${id}/start`)
      }
      if (paused.model && !signal?.aborted) await waitForStage(engine, paused.model, stage)
      for (const { id } of stage.filter(({ state }) => state === 'paused')) await engine.post(`/containers/${id}/pause`)
    }
    for (const { id } of oneOffsOf(paused)) await engine.request('POST', `/containers/${id}/unpause`)
  })

  async function waitForStage(engine: Engine, whole: Model, stage: Container[]): Promise<void> {
    const part = { ...whole, services: servicesOf(whole, stage) }
    const oneShots = oneShotsOf(whole, site.definition.one_shots)
    const watch = { engine, model: part, oneShots, starting: new Map(), waitSeconds: STAGE_WAIT_SECONDS, signal }
    const result = await new HealthWatcher({ ...watch, onWait: (awaited) => reporter.waiting(awaited, false) })
      .wait()
      .catch((error: unknown) => {
        if (!signal?.aborted) throw error
      })
    const unready = result?.view.services.filter((each) => !isFine(each)).map(({ service }) => service) ?? []
    if (unready.length > 0)
      reporter.warn(`${abridge(unready)} started again, but is not ready. See why: sitectl status`)
  }
}

export function notStartedWarning(snapshot: string): string {
  return `The data of ${snapshot} is restored, but the site is not up. Start it: sitectl compose up`
}

function oneOffsOf({ containers }: Paused): Container[] {
  return containers.filter(({ role, state }) => role === 'one-off' && state === 'running')
}

function stagesOf({ model, containers }: Paused): Container[][] {
  const stages = model ? startOrder(model).stages : []
  const stageOf = ({ service }: Container): number => stages.findIndex((stage) => stage.includes(service))
  const grouped = groupBy(
    containers.filter(({ role }) => role !== 'one-off'),
    stageOf,
  )
  return [...grouped].sort(([a], [b]) => a - b).map(([, stage]) => stage)
}

function servicesOf({ services }: Model, containers: Container[]): Model['services'] {
  return Object.fromEntries(
    Object.entries(services).filter(([name]) => containers.some(({ service }) => service === name)),
  )
}
