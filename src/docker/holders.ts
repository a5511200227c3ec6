import { hostname } from 'node:os'
import { isRunning } from '../lib/running.js'
import { removeContainer } from './containers.js'
import type { Engine } from './engine.js'

// A holder is a container that only mounts volumes, and is never started. Its image is empty, so nothing is pulled.

const EMPTY_IMAGE = 'sitectl-empty'
/** Marks the holders that last only as long as one command. Its value is that command's machine and process. */
export const TEMPORARY_LABEL = 'sitectl.temporary'
/** Two blocks of zeros end a tar archive. */
const EMPTY_TAR = new Uint8Array(1024)
/** A process on another machine cannot be asked, so its holder counts as left over after this long. */
const ABANDONED_MS = 24 * 60 * 60 * 1000

export interface HolderMount {
  type: 'volume' | 'bind'
  source: string
  target: string
  /** Creates a missing folder. Engines before 23 ignore this. */
  create?: boolean
}

export interface HolderRequest {
  mounts: HolderMount[]
  labels: Record<string, string>
  name?: string
}

/** Resolves to the container's id. */
export async function createHolder(engine: Engine, { mounts, labels, name }: HolderRequest): Promise<string> {
  if (!(await engine.find(`/images/${EMPTY_IMAGE}/json`))) {
    await engine.post(`/images/create?fromSrc=-&repo=${EMPTY_IMAGE}`, EMPTY_TAR)
  }
  const Mounts = mounts.map(({ type, source, target, create }) => ({
    Type: type,
    Source: source,
    Target: target,
    ...(type === 'volume' && { VolumeOptions: { NoCopy: true } }),
    // What is mounted below a folder is not part of it, and must not be emptied with it.
    ...(type === 'bind' && { BindOptions: { NonRecursive: true, CreateMountpoint: create } }),
  }))
  const { body } = await engine.post(`/containers/create${name ? `?name=${encodeURIComponent(name)}` : ''}`, {
    Image: EMPTY_IMAGE,
    Cmd: ['none'],
    Labels: labels,
    HostConfig: { Mounts, NetworkMode: 'none' },
  })
  return (JSON.parse(body.toString()) as { Id: string }).Id
}

export function temporaryLabels(): Record<string, string> {
  return { [TEMPORARY_LABEL]: `${hostname()} ${process.pid}` }
}

/** A failure here would hide the result of the work. What stays is removed by a later sweep. */
export async function removeTemporaryHolders(engine: Engine, ids: string[]): Promise<void> {
  await Promise.allSettled(ids.map((id) => removeContainer(engine, id)))
}

/**
 * Removes the temporary holders of commands that were killed: they would keep their volumes from being removed.
 * The daemon removes a holder only when its copy has ended, so afterwards no such copy is still writing.
 */
export async function sweepHolders(engine: Engine): Promise<void> {
  const filters = encodeURIComponent(JSON.stringify({ label: [TEMPORARY_LABEL] }))
  const holders = await engine.get<{ Id: string; Created: number; Labels: Record<string, string> }[]>(
    `/containers/json?all=1&filters=${filters}`,
  )
  const leftOver = holders.filter(({ Created, Labels }) => {
    const [machine, pid] = (Labels[TEMPORARY_LABEL] ?? '').split(' ')
    return (machine === hostname() && !isRunning(Number(pid))) || Date.now() - Created * 1000 > ABANDONED_MS
  })
  await removeTemporaryHolders(
    engine,
    leftOver.map(({ Id }) => Id),
  )
}
