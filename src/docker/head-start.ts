import type { Target } from './cli.js'
import { loadModel, type ModelResult } from './load-model.js'
import { openTunnel, type Tunnel } from './tunnel.js'

/** Read-only Docker calls, started early so that they run while libraries load. */
export interface HeadStart {
  model: Promise<ModelResult>
  tunnel: Tunnel
}

export function takeHeadStart(target: Target): HeadStart {
  return { model: awaitedLater(loadModel(target)), tunnel: openTunnel(target) }
}

/** Lets a promise fail before anyone waits for it, or with nobody waiting. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}
