import { Agent, type AgentOptions, type IncomingMessage, request } from 'node:http'
import { steadyNow } from '../lib/clock.js'
import { SitectlError } from '../lib/errors.js'
import type { Target } from './cli.js'
import { daemonSocket } from './client.js'
import { daemonError, daemonHungError } from './failures.js'
import { openTunnel, type Tunnel } from './tunnel.js'

const READ_TIMEOUT_MS = 30_000

type Method = 'GET' | 'POST' | 'DELETE'

export interface Reply {
  status: number
  apiVersion: string | undefined
  fromPodman: boolean
  body: Buffer
  sentAt: number
  answeredAt: number
}

export interface DaemonInfo {
  id: string
  /** Its data folder. Older daemons on one machine share an id. */
  root: string
  version: string
  /** Added to one of the daemon's times, it gives this machine's. A VM's clock drifts. */
  clockOffset: number
}

/** Connects to the daemon for as long as `work` takes. */
export async function withEngine<T>(target: Target, work: (engine: Engine) => Promise<T>): Promise<T> {
  const engine = new Engine(target)
  try {
    return await work(engine)
  } finally {
    engine.close()
  }
}

/** The Docker Engine API over one connection, however large the project is. */
export class Engine {
  readonly #target: Target
  // Given no server name, Node spends 5 ms on working one out.
  readonly #agent = new Agent({ keepAlive: true, maxSockets: 1, servername: '' } as AgentOptions)
  #tunnel: Tunnel
  #queue: Promise<unknown> = Promise.resolve()
  #ping?: Promise<{ prefix: string; podman: boolean }>
  #info?: Promise<DaemonInfo>
  #second?: Engine
  #closed = false

  constructor(target: Target) {
    this.#target = target
    this.#tunnel = openTunnel(target)
    this.#agent.createConnection = () => {
      if (this.#tunnel.socket.destroyed) this.#tunnel = openTunnel(target)
      return this.#tunnel.socket
    }
  }

  async get<T>(path: string): Promise<T> {
    return parse<T>(await this.request('GET', path))
  }

  /** Like `get`, but what does not exist is `undefined`. */
  async find<T>(path: string): Promise<T | undefined> {
    const reply = await this.request('GET', path)
    // A name with an empty part, as from a blank variable, is answered with a redirect.
    return reply.status === 404 || (reply.status >= 300 && reply.status < 400) ? undefined : parse<T>(reply)
  }

  /** Sends JSON, or with bytes a tar archive. Throws when the daemon refuses. */
  async post(path: string, body?: object): Promise<Reply> {
    const reply = await this.request('POST', path, body)
    if (reply.status >= 400) throw refusal(reply)
    return reply
  }

  /** Removes an object. One that is already gone counts as removed. */
  async remove(path: string): Promise<void> {
    const reply = await this.request('DELETE', path)
    if (reply.status >= 400 && reply.status !== 404) throw refusal(reply)
  }

  async request(method: Method, path: string, body?: object): Promise<Reply> {
    return this.#enqueue(method, (await this.#greet()).prefix + path, body)
  }

  /** Podman serves Docker's API, with a few differences. */
  async isPodman(): Promise<boolean> {
    return (await this.#greet()).podman
  }

  info(): Promise<DaemonInfo> {
    this.#info ??= this.request('GET', '/info').then(async (reply) => {
      const info = parse<Record<'ID' | 'Name' | 'DockerRootDir' | 'ServerVersion' | 'SystemTime', string>>(reply)
      // The daemon read its clock during the request, so only a time outside of it shows drift.
      const daemonTime = Date.parse(info.SystemTime)
      const clockOffset = Math.min(Math.max(daemonTime, reply.sentAt), reply.answeredAt) - daemonTime
      // Podman makes up a new id for each reply, so its machine's name stands in.
      const id = (await this.isPodman()) ? `podman:${info.Name}` : info.ID
      return { id, root: info.DockerRootDir, version: info.ServerVersion, clockOffset }
    })
    return this.#info
  }

  /** Another connection, for a slow read that need not wait its turn. Where that would cost a process, it is this one. */
  beside(): Engine {
    if (this.#closed || daemonSocket(this.#target) === undefined) return this
    this.#second ??= new Engine(this.#target)
    return this.#second
  }

  close(): void {
    this.#closed = true
    this.#second?.close()
    this.#tunnel.socket.destroy()
  }

  #greet(): Promise<{ prefix: string; podman: boolean }> {
    // Daemons drop old API versions, so speak the one that this daemon names.
    this.#ping ??= this.#enqueue('GET', '/_ping').then(({ apiVersion, fromPodman, body }) => {
      if (!apiVersion) throw daemonError(body.toString())
      return { prefix: `/v${apiVersion}`, podman: fromPodman }
    })
    return this.#ping
  }

  /** A lost connection fails every later request too, rather than each of them dialling again. */
  #enqueue(method: Method, path: string, body?: object): Promise<Reply> {
    const reply = this.#queue.then(() => this.#send(method, path, body))
    this.#queue = reply
    return reply
  }

  #send(method: Method, path: string, body?: object): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject(daemonError('The connection is closed.'))
      const sentAt = steadyNow()
      let gaveUp = false
      const fail = (): void => {
        if (gaveUp) return
        // An idle connection can be dropped during a long build; only a new one proves the daemon gone.
        const redial = outgoing.reusedSocket && !this.#target.signal?.aborted
        resolve(redial ? this.#send(method, path, body) : this.#tunnel.failure.then((error) => Promise.reject(error)))
      }
      const collect = (incoming: IncomingMessage): void => {
        const chunks: Buffer[] = []
        incoming.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', fail)
        incoming.on('end', () => {
          const apiVersion = incoming.headers['api-version']?.toString()
          const fromPodman = 'libpod-api-version' in incoming.headers
          const status = incoming.statusCode ?? 0
          resolve({ status, apiVersion, fromPodman, body: Buffer.concat(chunks), sentAt, answeredAt: steadyNow() })
        })
      }
      const isTar = body instanceof Uint8Array
      const headers = body && { 'Content-Type': isTar ? 'application/x-tar' : 'application/json' }
      const options = { agent: this.#agent, host: 'docker', method, path, headers, signal: this.#target.signal }
      const outgoing = request(options, collect).on('error', fail)
      outgoing.end(isTar ? body : body && JSON.stringify(body))
      // Removing a large volume may take any time; reading may not.
      if (method !== 'GET') return
      const giveUp = (): void => {
        gaveUp = true
        reject(daemonHungError(READ_TIMEOUT_MS / 1000))
        outgoing.destroy()
      }
      const timer = setTimeout(giveUp, READ_TIMEOUT_MS).unref()
      outgoing.on('close', () => clearTimeout(timer))
    })
  }
}

function parse<T>(reply: Reply): T {
  if (reply.status >= 400) throw refusal(reply)
  return JSON.parse(reply.body.toString()) as T
}

function refusal({ status, body }: Reply): SitectlError {
  const text = body.toString().trim()
  const reason = text.startsWith('{') ? (JSON.parse(text) as { message?: string }).message : text
  return new SitectlError(`Docker refused a request: ${reason || `status ${status}`}`, { code: 'DockerRefused' })
}
