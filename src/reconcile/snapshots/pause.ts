import { startOrder } from '../../compose/dependencies.js'
import type { Model } from '../../compose/model.js'
import { type Container, isAlive, listContainers, stopContainer } from '../../docker/containers.js'
import { type Engine, withEngine } from '../../docker/engine.js'
import { steadyNow } from '../../lib/clock.js'
import { groupBy, unique } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import { mountsStore } from '../../site/data/mounting.js'
import type { DataStore } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { isFine, oneShotsOf } from '../../site/health/health.js'
import { HealthWatcher } from '../../site/health/watcher.js'
import { formerDirMountedBy } from '../../site/identity/former-mounts.js'
import { bestModel } from '../../site/identity/identify.js'
import { currentRecord } from '../../state/record.js'
import { recordHooksSkipped, recordStoppedForCopy } from '../../state/record-changes.js'
import { namespaceHosts } from '../observe/suspects.js'
import type { Run } from '../run.js'
import { runStop } from '../steps/stop.js'

/** How long a service is given to be healthy before those that depend on it start all the same. */
const STAGE_WAIT_SECONDS = 120

/** The containers that use some stores. */
export interface Users {
  model: Model | undefined
  containers: Container[]
}

interface Paused extends Users {
  /** Those of `compose run` that are paused for the copy. */
  oneOffs: Container[]
}

/** Stops a site's writers for a copy of its data, and starts exactly those again. */
export interface Pause {
  stop(): Promise<void>
  /** It never throws: a whole copy is worth keeping, and a failed one has its own error to tell. */
  startAgain(): Promise<void>
  /** Whether the site could not be started again. */
  hasFailed(): boolean
  /** Records that the copy is over, or throws why the site could not be started again. */
  end(): void
  /** For a copy that has failed: starts the site again and ends, with no error that could hide the copy's. */
  abandon(): Promise<void>
}

export async function pauseFor(run: Run, facts: SiteFacts, stores: DataStore[]): Promise<Pause> {
  const { dir } = run.site.checkout
  const all = await listContainers(run.engine, facts.identity.name)
  const writers = containersOn(facts, all, stores, true)
  // What a killed copy left stopped is started again with the rest.
  const { stoppedContainers = [] } = currentRecord(dir)
  const containers = all.filter((each) => writers.containers.includes(each) || stoppedContainers.includes(each.id))
  const paused = {
    ...writers,
    containers,
    oneOffs: containers.filter(
      ({ id, role, state }) => role === 'one-off' && (state === 'running' || stoppedContainers.includes(id)),
    ),
  }
  let isStopped = false
  let hasStopped = false
  let failure: unknown
  const pause: Pause = {
    async stop() {
      if (containers.length === 0) return
      announceStop(run, paused)
      isStopped = hasStopped = true
      // Stopping a `run --rm` container would remove it, and end the user's work in it.
      for (const { id, state } of paused.oneOffs)
        if (state === 'running') await run.engine.post(`/containers/${id}/pause`)
      await stopInOrder(run, paused)
    },
    async startAgain() {
      if (!isStopped) return
      isStopped = false
      if (containers.some((each) => formerDirMountedBy(each, facts))) return run.reporter.warn(leftStopped(dir))
      failure = await resume(run, paused).then(
        () => undefined,
        (error: unknown) => error,
      )
      if (failure) run.reporter.warn(notStartedAgain(dir))
    },
    hasFailed: () => failure !== undefined,
    end() {
      if (failure) throw failure
      if (hasStopped) recordStoppedForCopy(dir, false)
    },
    async abandon() {
      await pause.startAgain()
      try {
        pause.end()
      } catch {
        // On a full disk the record cannot be written either.
      }
    },
  }
  return pause
}

/** Finds what runs on these stores, with whatever shares the network or processes of that. */
export function containersOn(facts: SiteFacts, containers: Container[], stores: DataStore[], writable: boolean): Users {
  const { identity } = facts
  const model = bestModel(identity.loaded)
  const alive = containers.filter(isAlive)
  const direct = alive.filter((each) => {
    const dir = formerDirMountedBy(each, facts) ?? identity.project.dir
    return stores.some((store) => mountsStore(each, store, dir, { writable }))
  })
  const joinsOne = ({ service }: Container): boolean =>
    namespaceHosts(model?.services[service] ?? {}).some((host) => direct.some((each) => each.service === host))
  return { model, containers: alive.filter((each) => direct.includes(each) || joinsOne(each)) }
}

/** Stops dependants first, so that a database outlives its last writes. */
export async function stopInOrder(run: Run, users: Users): Promise<void> {
  for (const containers of stagesOf(users).toReversed()) await runStop(run, { containers })
}

/** The record is written before the stop, since afterwards the disk may be full or the process killed. */
function announceStop({ site, reporter }: Run, { containers, oneOffs, model }: Paused): void {
  const { dir } = site.checkout
  // Docker starts a container without its hooks, so the next up has to.
  if (containers.some(({ service }) => model?.services[service]?.post_start)) recordHooksSkipped(dir, steadyNow())
  const changed = containers.filter((each) => each.role !== 'one-off' || oneOffs.includes(each))
  recordStoppedForCopy(
    dir,
    true,
    changed.map(({ id }) => id),
  )
  reporter.note(`   stopping ${abridge(unique(containers.map(({ service }) => service)))} for the copy`)
}

function leftStopped(dir: string): string {
  return `The site has moved to ${dir}, so it cannot start again as it was. Start it: sitectl up`
}

function notStartedAgain(dir: string): string {
  return `The site in ${dir} was stopped for the copy, and could not be started again. Start it: sitectl up`
}

/** Starts exactly those again, in order. It also works after an interrupt, but then waits for nothing. */
async function resume({ site, reporter }: Run, paused: Paused): Promise<void> {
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
    for (const { id } of paused.oneOffs) await engine.request('POST', `/containers/${id}/unpause`)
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
  return `The data of ${snapshot} is restored, but the site is not up. Start it: sitectl up`
}

function stagesOf({ model, containers }: Users): Container[][] {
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
