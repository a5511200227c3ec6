import { setTimeout as sleep } from 'node:timers/promises'
import type { Model } from '../../compose/model.js'
import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { steadyNow } from '../../lib/clock.js'
import { cannotBecomeReady, onProbation } from './certainty.js'
import { assessHealth, groupByReason, isFine, needsDetail, type ServiceGroup, type ServiceHealth } from './health.js'
import { findRootCauses } from './root-cause.js'

export const DEFAULT_WAIT_SECONDS = 600
const POLL_MS = 50
const POLL_BESIDE_COMMANDS_MS = 250
/** Time for Compose to finish by itself once a service has failed, so that the others are not left half started. */
const GRACE_MS = 1500

export interface Watch {
  engine: Engine
  model: Model
  oneShots: string[]
  waitSeconds: number
  /** Inspect every container that no healthcheck vouches for: only that shows one between two crashes. */
  thorough?: boolean
  signal?: AbortSignal
  onWait?(awaited: ServiceGroup[], besideCommands: boolean): void
}

/** Commands that are starting the services. Compose does its own waiting inside them, without a limit. */
export interface StartCommands {
  ended: AbortSignal
  /** Whether this container's failure is a reason to stop them. */
  mayBlame(container: Container): boolean
  isPulling(): Promise<boolean>
}

/** The services as they were judged at one moment. */
export interface HealthView {
  containers: Container[]
  services: ServiceHealth[]
  at: number
}

export type WaitResult = { outcome: 'ready' | 'failed' | 'timeout'; view: HealthView }

/** Follows a site's health through one start or one check. */
export class HealthWatcher {
  readonly since = steadyNow()
  readonly #watch: Watch
  readonly #crashed = new Set<string>()
  #inspectAll: boolean
  #deadline: number | undefined

  constructor(watch: Watch) {
    this.#watch = watch
    this.#inspectAll = watch.thorough ?? false
  }

  async look(): Promise<HealthView> {
    const { engine, model, oneShots } = this.#watch
    const at = steadyNow()
    const containers = await withDetail(engine, await listContainers(engine, model.name), (each) =>
      this.#isSuspect(each),
    )
    this.#inspectAll = false
    const restarted = containers.filter(({ detail }) => detail?.restartCount)
    for (const { id } of restarted) this.#crashed.add(id)
    const services = assessHealth({ model, oneShots, containers, at }).map((each) => onProbation(each, restarted, at))
    return { containers, services, at }
  }

  /**
   * Waits until every service is ready, the outcome is certain, or the time is up.
   * Beside commands it waits for their end instead, and then resolves to `undefined`.
   */
  async wait(): Promise<WaitResult>
  async wait(commands: StartCommands): Promise<WaitResult | undefined>
  async wait(commands?: StartCommands): Promise<WaitResult | undefined> {
    const { model, waitSeconds, signal, onWait } = this.#watch
    let quietSince: number | undefined
    let failedAt: number | undefined
    for (let view: HealthView | undefined; ; ) {
      if (commands) await pause(view, POLL_BESIDE_COMMANDS_MS, commands.ended).catch(() => {})
      else if (view) await pause(view, POLL_MS, signal)
      if (commands?.ended.aborted) return undefined
      view = await this.look()
      const { at } = view
      const unready = view.services.filter((each) => !isFine(each))
      if (!commands && unready.length === 0) return { outcome: 'ready', view }
      if (this.#deadline === undefined && (!commands || (await hasBegun(view, commands))))
        this.#deadline = at + waitSeconds * 1000
      if (commands?.ended.aborted) return undefined

      const starting = unready.filter(({ status }) => status === 'starting')
      quietSince = starting.length > 0 ? undefined : (quietSince ?? at)
      const { roots } = findRootCauses(model, unready)
      const suspects = commands
        ? unready.filter(({ status, container }) => status === 'failed' && container && commands.mayBlame(container))
        : roots
      if (suspects.some((each) => cannotBecomeReady(each, { since: this.since, quietSince }))) {
        failedAt ??= at
        if (!commands || at - failedAt >= GRACE_MS) return { outcome: 'failed', view }
      }
      if (this.#deadline !== undefined && at >= this.#deadline) return { outcome: 'timeout', view }
      const awaited = commands ? starting.filter(({ container }) => !container?.young) : roots
      if (awaited.length > 0) onWait?.(groupByReason(awaited), commands !== undefined)
    }
  }

  #isSuspect(container: Container): boolean {
    const { id, state, health } = container
    if (this.#inspectAll && health !== 'healthy') return true
    return needsDetail(container) || state === 'restarting' || health === 'unhealthy' || this.#crashed.has(id)
  }
}

/** The clock starts once the containers exist, so that a slow pull does not use it up. */
async function hasBegun({ services }: HealthView, commands: StartCommands): Promise<boolean> {
  if (services.some(({ status }) => status === 'starting')) return true
  return services.every(({ container }) => container) && !(await commands.isPulling())
}

/** Polling a large project takes long; resting for longer still keeps it from slowing the daemon. */
function pause(last: HealthView | undefined, atLeast: number, signal: AbortSignal | undefined): Promise<void> {
  const took = last ? steadyNow() - last.at : 0
  return sleep(Math.min(2000, Math.max(atLeast, 2 * took)), undefined, { signal })
}
