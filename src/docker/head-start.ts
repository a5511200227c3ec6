import { loadModel, type ModelOptions, type ModelResult } from '../compose/load.js'
import type { Target } from './cli.js'
import { openTunnel, type Tunnel } from './tunnel.js'

export interface Needs {
  models: ModelOptions[]
  daemon: boolean
}

/**
 * Read-only Docker calls, started early so that they run while libraries load. Whoever would make the same call for
 * the same target takes its result instead, once.
 */
export class HeadStart {
  readonly #env: NodeJS.ProcessEnv
  readonly #models: Map<string, Promise<ModelResult>>
  readonly #stop = new AbortController()
  #tunnel: Tunnel | undefined

  constructor({ dir, env }: Target, { models, daemon }: Needs) {
    const target = { dir, env, signal: this.#stop.signal }
    this.#env = env
    this.#models = new Map(models.map((options) => [keyOf(options), awaitedLater(loadModel(target, options))]))
    this.#tunnel = daemon ? openTunnel(target) : undefined
  }

  takeModel({ env, signal }: Target, options: ModelOptions): Promise<ModelResult> | undefined {
    const model = env === this.#env ? this.#models.get(keyOf(options)) : undefined
    if (!model) return undefined
    this.#models.delete(keyOf(options))
    signal?.addEventListener('abort', () => this.#stop.abort())
    return model
  }

  takeTunnel(): Tunnel | undefined {
    const tunnel = this.#tunnel
    this.#tunnel = undefined
    return tunnel
  }

  /** Drops what nobody has taken. It would be out of date after a wait or a change. */
  discard(): void {
    this.#models.clear()
    this.takeTunnel()?.socket.destroy()
  }
}

/** Lets a promise fail before anyone waits for it, or with nobody waiting. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}

function keyOf(options: ModelOptions): string {
  return Object.entries(options)
    .flatMap(([name, set]) => (set ? [name] : []))
    .sort()
    .join()
}
