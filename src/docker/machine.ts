import { hostname } from 'node:os'
import { captureDocker, type Target } from './cli.js'
import { daemonSocket } from './client.js'
import type { Engine } from './engine.js'

// Where the daemon runs. Asking costs a process or a slow request, so ask only when a finding depends on it.

interface Info {
  Name: string
  OperatingSystem: string
  Swarm?: { LocalNodeState?: string }
}

/** Whether the daemon is on this machine or in a VM on it, and so sees the user's files. */
export async function isLocalDaemon(target: Target): Promise<boolean> {
  if (daemonSocket(target)) return true
  const { stdout } = await captureDocker(target, ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'])
  return stdout.startsWith('unix:')
}

/** Whether it publishes ports where this process would listen. A socket may be forwarded, or mounted into a container. */
export async function sharesHostPorts(target: Target, engine: Engine): Promise<boolean> {
  const [local, { Name, OperatingSystem }] = await Promise.all([isLocalDaemon(target), engine.get<Info>('/info')])
  return local && (process.platform === 'darwin' ? OperatingSystem === 'Docker Desktop' : Name === hostname())
}

export async function isInSwarm(engine: Engine): Promise<boolean> {
  const { Swarm } = await engine.get<Info>('/info')
  return (Swarm?.LocalNodeState || 'inactive') !== 'inactive'
}
