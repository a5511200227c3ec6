import { type Container, listContainers, listContainersOn, withDetail } from '../docker/containers.js'
import type { Engine } from '../docker/engine.js'
import { findImages, type Image } from '../docker/images.js'
import { listNetworks, listVolumes, type Volume } from '../docker/resources.js'
import { steadyNow } from '../lib/clock.js'
import { awaitedLater } from '../lib/promises.js'
import { needsDetail } from './health/health.js'

/** Which of the daemon's objects matter. */
export interface Scope {
  project: string | undefined
  images: string[]
  databaseVolumes?: string[]
}

/** What the last run needed. */
export interface LikelyScope {
  images: string[]
  inspected: string[]
  /** Only the containers of this project and on these volumes are listed. Each of the others can cost a millisecond. */
  narrow?: { project: string; databaseVolumes: string[] }
}

export interface DockerState {
  /** When the containers were listed. */
  at: number
  /** The project's. */
  containers: Container[]
  otherContainers: Container[]
  /** Of the other containers, it has only those on the project's databases. That is enough to tell a hit. */
  isNarrow?: boolean
  /** All of the daemon's. */
  volumes: Volume[]
  networks: Map<string, string>
  images: Map<string, Image>
}

/**
 * Starts reading while Compose still loads the model that says what is needed.
 * The function that it returns takes the true scope and reads only the difference.
 */
export function beginDockerState(engine: Engine, likely?: LikelyScope): (scope: Scope) => Promise<DockerState> {
  const { images: likelyImages = [], inspected = [], narrow } = likely ?? {}
  const readContainers = async (): Promise<Container[]> =>
    withDetail(engine, await listContainers(engine, narrow?.project), ({ id }) => inspected.includes(id))
  const at = steadyNow()
  const beside = likelyImages.length > 0 ? engine.beside() : engine
  const early = awaitedLater(
    Promise.all([
      readContainers(),
      listContainersOn(engine, narrow?.databaseVolumes ?? []),
      listVolumes(engine),
      listNetworks(engine),
      findImages(beside, likelyImages),
    ]),
  )
  return async (scope) => {
    const [listed, onDatabases, volumes, networks, known] = await early
    const isNarrow =
      narrow !== undefined &&
      narrow.project === scope.project &&
      scope.databaseVolumes?.every((name) => narrow.databaseVolumes.includes(name))
    const all = narrow && !isNarrow ? await listContainers(engine) : listed
    const isOwn = ({ project }: Container): boolean => project !== undefined && project === scope.project
    const [asked, wanted] = [new Set(likelyImages), new Set(scope.images)]
    const [containers, more] = await Promise.all([
      withDetail(engine, all.filter(isOwn), (each) => !each.detail && needsDetail(each)),
      findImages(
        engine,
        scope.images.filter((name) => !asked.has(name)),
      ),
    ])
    const images = new Map([...known, ...more].filter(([name]) => wanted.has(name)))
    const otherContainers = (isNarrow ? onDatabases : all).filter((each) => !isOwn(each))
    return { at, containers, otherContainers, isNarrow, volumes, networks, images }
  }
}

/** Adds the containers that a narrow look has left out. */
export async function widened<T extends DockerState>(
  engine: Engine,
  state: T,
  project: string | undefined,
): Promise<T> {
  if (!state.isNarrow) return state
  const otherContainers = (await listContainers(engine)).filter((each) => each.project !== project)
  return { ...state, otherContainers, isNarrow: false }
}
