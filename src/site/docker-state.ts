import { type Container, listContainers, withDetail } from '../docker/containers.js'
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
}

export interface DockerState {
  /** When the containers were listed. */
  at: number
  /** The project's. */
  containers: Container[]
  otherContainers: Container[]
  /** All of the daemon's. */
  volumes: Volume[]
  networks: Map<string, string>
  images: Map<string, Image>
}

/**
 * Starts reading while Compose still loads the model that says what is needed. `likely` is what the last run needed.
 * The function that it returns takes the true scope and reads only the difference.
 */
export function beginDockerState(
  engine: Engine,
  likely?: { images: string[]; inspected: string[] },
): (scope: Scope) => Promise<DockerState> {
  const { images: likelyImages = [], inspected = [] } = likely ?? {}
  const readContainers = async (): Promise<Container[]> =>
    withDetail(engine, await listContainers(engine), ({ id }) => inspected.includes(id))
  const at = steadyNow()
  const early = awaitedLater(
    Promise.all([
      readContainers(),
      listVolumes(engine),
      listNetworks(engine),
      findImages(likelyImages.length > 0 ? engine.beside() : engine, likelyImages),
    ]),
  )
  return async (scope) => {
    const [all, volumes, networks, known] = await early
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
    return { at, containers, otherContainers: all.filter((each) => !isOwn(each)), volumes, networks, images }
  }
}
