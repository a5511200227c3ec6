import { awaitedLater } from '../lib/promises.js'
import { captureDocker, type Output, type Target } from './cli.js'
import { openTunnel, type Tunnel } from './tunnel.js'

export interface Needs {
  /** The arguments of read-only `docker` commands. */
  calls: string[][]
  daemon: boolean
}

/**
 * Read-only Docker calls, started early so that they run while libraries load. Whoever would make the same call for
 * the same target takes its result instead, once.
 */
export class HeadStart {
  readonly #env: NodeJS.ProcessEnv
  readonly #outputs: Map<string, Promise<Output>>
  readonly #stop = new AbortController()
  #tunnel: Tunnel | undefined

  constructor({ dir, env }: Target, { calls, daemon }: Needs) {
    const target = { dir, env, signal: this.#stop.signal }
    this.#env = env
    this.#outputs = new Map(calls.map((args) => [args.join('\0'), awaitedLater(captureDocker(target, args))]))
    this.#tunnel = daemon ? openTunnel(target) : undefined
  }

  takeOutput({ env, signal }: Target, args: string[]): Promise<Output> | undefined {
    const output = env === this.#env ? this.#outputs.get(args.join('\0')) : undefined
    if (!output) return undefined
    this.#outputs.delete(args.join('\0'))
    signal?.addEventListener('abort', () => this.#stop.abort())
    return output
  }

  takeTunnel(): Tunnel | undefined {
    const tunnel = this.#tunnel
    this.#tunnel = undefined
    return tunnel
  }

  /** Drops what nobody has taken. It would be out of date after a wait or a change. */
  discard(): void {
    this.#outputs.clear()
    this.takeTunnel()?.socket.destroy()
  }
}
