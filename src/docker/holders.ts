import { removeContainer } from './containers.js'
import type { Engine } from './engine.js'

// A holder is a container that only mounts volumes, and is never started. Its image is empty, so nothing is pulled.

const EMPTY_IMAGE = 'sitectl-empty'
/** Marks the holders that last only as long as one command. */
export const TEMPORARY_LABEL = 'sitectl.temporary'
/** Two blocks of zeros end a tar archive. */
const EMPTY_TAR = new Uint8Array(1024)

export interface HolderMount {
  type: 'volume' | 'bind'
  source: string
  target: string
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
  const Mounts = mounts.map(({ type, source, target }) => ({
    Type: type,
    Source: source,
    Target: target,
    ...(type === 'volume' && { VolumeOptions: { NoCopy: true } }),
  }))
  const { body } = await engine.post(`/containers/create${name ? `?name=${encodeURIComponent(name)}` : ''}`, {
    Image: EMPTY_IMAGE,
    Cmd: ['none'],
    Labels: labels,
    HostConfig: { Mounts, NetworkMode: 'none' },
  })
  return (JSON.parse(body.toString()) as { Id: string }).Id
}

/** Keeps a holder for as long as `work` takes. */
export async function withHolder<T>(
  engine: Engine,
  mounts: HolderMount[],
  work: (id: string) => Promise<T>,
): Promise<T> {
  const id = await createHolder(engine, { mounts, labels: { [TEMPORARY_LABEL]: '' } })
  try {
    return await work(id)
  } finally {
    await removeContainer(engine, id)
  }
}
