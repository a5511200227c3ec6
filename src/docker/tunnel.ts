import { spawn } from 'node:child_process'
import { connect } from 'node:net'
import { Duplex } from 'node:stream'
import { getSystemErrorMap } from 'node:util'
import type { SitectlError } from '../lib/errors.js'
import type { Target } from './cli.js'
import { daemonSocket } from './client.js'
import { daemonError, dockerMissingError } from './failures.js'

export interface Tunnel {
  socket: Duplex
  /** Why the connection ended. */
  failure: Promise<SitectlError>
}

/** A connection to the daemon that the Docker CLI's rules (DOCKER_HOST, contexts, TLS, ssh) choose. */
export function openTunnel(target: Target): Tunnel {
  const path = daemonSocket(target)
  return path === undefined ? throughCli(target) : toSocket(path)
}

function toSocket(path: string): Tunnel {
  const socket = connect(path)
  let reason = 'the connection was closed'
  socket.on('error', (error: NodeJS.ErrnoException) => {
    reason = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message
  })
  const failure = new Promise<SitectlError>((resolve) => {
    socket.on('close', () => resolve(daemonError(`unix://${path}: ${reason}`)))
  })
  return { socket, failure }
}

function throughCli({ dir, env }: Target): Tunnel {
  const child = spawn('docker', ['system', 'dial-stdio'], { cwd: dir, env })
  let said = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    said += text
  })
  const failure = new Promise<SitectlError>((resolve) => {
    child.on('error', (error) => resolve(dockerMissingError(error)))
    child.on('close', () => resolve(daemonError(said)))
  })

  const kill = (): void => {
    child.kill('SIGKILL')
    // What the child started (ssh, or the real CLI behind a script) may hang on and keep this pipe open.
    child.stderr.destroy()
  }

  const socket = new Duplex({
    allowHalfOpen: false,
    read: () => child.stdout.resume(),
    write: (chunk, _encoding, done) => child.stdin.write(chunk, () => done()),
    destroy(error, done) {
      child.stdin.end()
      // Unread output would keep the child, and so this process, from ending.
      child.stdout.destroy()
      // A child that is failing gets a moment to say why. A newer Docker CLI survives SIGTERM here.
      setTimeout(kill, 200).unref()
      done(error)
    },
  })
  child.stdin.on('error', () => {})
  child.stdout.on('data', (chunk) => socket.push(chunk) || child.stdout.pause())
  child.stdout.on('close', () => socket.push(null))

  // Node's HTTP agent calls these on any socket that it keeps alive.
  const unchanged = (): Duplex => socket
  Object.assign(socket, { setKeepAlive: unchanged, setTimeout: unchanged, ref: unchanged, unref: unchanged })
  return { socket, failure }
}
