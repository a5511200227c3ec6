import { setTimeout as sleep } from 'node:timers/promises'
import { selectedPart } from '../../compose/model.js'
import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { steadyNow } from '../../lib/clock.js'
import { cannotBecomeReady } from './certainty.js'
import { mayHaveCrashed } from './crashes.js'
import {
  assessHealth,
  groupByReason,
  type HealthFacts,
  isFine,
  needsDetail,
  type ServiceGroup,
  type ServiceHealth,
} from './health.js'
import { findRootCauses } from './root-cause.js'

export const DEFAULT_WAIT_SECONDS = 600
const POLL_MS = 50
const POLL_BESIDE_COMMANDS_MS = 250
/** How often a healthcheck that has not passed yet is looked into. */
const PROBE_LOOK_MS = 1000
/** Time for Compose to finish by itself once a service has failed, so that the others are not left half started. */
const GRACE_MS = 1500

export interface Watch extends Omit<HealthFacts, 'containers' | 'at'> {
  engine: Engine
  waitSeconds: number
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

/** The time since no service has been starting, and the restarts that each container had made or begun by then. */
interface Quiet {
  since: number
  tries: Map<string, number>
}

/** Follows a site's health through one start or one check. */
export class HealthWatcher {
  readonly since = steadyNow()
  readonly #watch: Watch
  readonly #crashed = new Set<string>()
  /** Those whose probe cannot find its program. */
  readonly #probed = new Set<string>()
  /** By container and start time. */
  readonly #firstSeen = new Map<string, number>()
  #probesSeenAt = 0
  #waited = 0

  constructor(watch: Watch) {
    this.#watch = watch
  }

  inspectFromNowOn(crashed: Container[]): void {
    for (const { id } of crashed) this.#crashed.add(id)
  }

  async look(): Promise<HealthView> {
    const { engine, model, crashes, hooksUnprovenSince, starting } = this.#watch
    const at = steadyNow()
    const looksAtProbes = at - this.#probesSeenAt >= PROBE_LOOK_MS
    if (looksAtProbes) this.#probesSeenAt = at
    const isSuspect = (container: Container): boolean => {
      const { id, state, health, service } = container
      const config = model.services[service]
      if (needsDetail(container) || state === 'restarting' || health === 'unhealthy' || this.#crashed.has(id))
        return true
      if (starting?.has(service) || (health === 'starting' && this.#probed.has(id))) return true
      if (hooksUnprovenSince !== undefined && config?.post_start) return true
      return looksAtProbes && (health === 'starting' || mayHaveCrashed(container, config, crashes, at))
    }
    const listed = await withDetail(engine, await listContainers(engine, model.name), isSuspect)
    const containers = listed.map((container) => this.#onSteadyClock(container, at))
    this.inspectFromNowOn(containers.filter(({ detail }) => detail?.restartCount))
    const services = assessHealth({ ...this.#watch, containers, at })
    for (const { reason, container } of services)
      if (container && reason.kind === 'no-probe-program') this.#probed.add(container.id)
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
    let quiet: Quiet | undefined
    let failedAt: number | undefined
    for (let view: HealthView | undefined; ; ) {
      if (commands) await pause(view, POLL_BESIDE_COMMANDS_MS, commands.ended).catch(() => {})
      else if (view) await pause(view, POLL_MS, signal)
      if (commands?.ended.aborted) return undefined
      const last = view?.at
      view = await this.look()
      const unready = view.services.filter((each) => !isFine(each))
      if (!commands && unready.length === 0) return { outcome: 'ready', view }
      if (!commands || (await isWaitingForServices(view, commands))) this.#waited += view.at - (last ?? view.at)
      if (commands?.ended.aborted) return undefined

      const starting = unready.filter(({ status }) => status === 'starting')
      quiet = starting.some(({ container }) => !this.#crashed.has(container?.id ?? ''))
        ? undefined
        : (quiet ?? quietFrom(view))
      const { roots } = findRootCauses(model, unready)
      const suspects = commands ? unready.filter((each) => stopsCommands(each, commands)) : roots
      if (this.#anyCannotBecomeReady(suspects, view, quiet)) {
        failedAt ??= view.at
        if (!commands || view.at - failedAt >= GRACE_MS) return { outcome: 'failed', view }
      }
      if (this.#waited >= waitSeconds * 1000) return { outcome: 'timeout', view }
      const awaited = commands ? starting.filter(({ container }) => !container?.young) : roots
      if (awaited.length > 0) onWait?.(groupByReason(awaited), commands !== undefined)
    }
  }

  #anyCannotBecomeReady(suspects: ServiceHealth[], { services, at }: HealthView, quiet: Quiet | undefined): boolean {
    const { since } = this
    const booting = services.filter(
      ({ reason, container }) => reason.kind === 'running' && container && container.upAtMost <= at - since + 1000,
    )
    const needsBootingService = (service: string): boolean => {
      const needed = Object.keys(selectedPart(this.#watch.model, [service]).services)
      // One that declares no dependency may need any.
      return booting.some((each) => needed.length === 1 || needed.includes(each.service))
    }
    return suspects.some((each) =>
      cannotBecomeReady(each, {
        since,
        at,
        quietSince: quiet?.since,
        restartsAfterQuiet: quiet?.tries.get(each.container?.id ?? ''),
        needsBootingService: each.status === 'failed' && needsBootingService(each.service),
      }),
    )
  }

  /** When the daemon's clock is set forward, a container seems to start in the future, and would never settle. */
  #onSteadyClock(container: Container, at: number): Container {
    const { id, detail } = container
    if (!detail) return container
    const key = `${id} ${detail.startedAt}`
    const startedAt = this.#firstSeen.get(key) ?? Math.min(detail.startedAt, Math.max(at, steadyNow()))
    this.#firstSeen.set(key, startedAt)
    return { ...container, detail: { ...detail, startedAt } }
  }
}

/** A service that exits 0 does not keep Compose from starting the rest. */
function stopsCommands({ status, container }: ServiceHealth, commands: StartCommands): boolean {
  return status === 'failed' && container !== undefined && container.exitCode !== 0 && commands.mayBlame(container)
}

function quietFrom({ containers, at }: HealthView): Quiet {
  const tries = containers.map(({ id, state, detail }): [string, number] => [
    id,
    (detail?.restartCount ?? 0) + (state === 'restarting' ? 1 : 2),
  ])
  return { since: at, tries: new Map(tries) }
}

/** A pull or a build does not use up the wait. */
async function isWaitingForServices({ services }: HealthView, commands: StartCommands): Promise<boolean> {
  if (services.some(({ status, container }) => status === 'starting' && container)) return true
  return services.every(({ container }) => container) && !(await commands.isPulling())
}

/** Polling a large project takes long; resting for longer still keeps it from slowing the daemon. */
function pause(last: HealthView | undefined, atLeast: number, signal: AbortSignal | undefined): Promise<void> {
  const took = last ? steadyNow() - last.at : 0
  return sleep(Math.min(2000, Math.max(atLeast, 2 * took)), undefined, { signal })
}
