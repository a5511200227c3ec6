import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { findImages, type Image } from '../../docker/images.js'
import { listNetworks, listVolumes, type Volume } from '../../docker/resources.js'
import { awaitedLater } from '../../lib/promises.js'
import { needsDetail } from '../../site/health/health.js'

/** Which of the daemon's objects matter. */
export interface Scope {
  project?: string
  images: string[]
}

export interface DockerState {
  /** When the containers were listed. */
  at: number
  /** The project's. */
  containers: Container[]
  /** All of the daemon's. */
  volumes: Volume[]
  networks: Map<string, string>
  images: Map<string, Image>
}

/**
 * Starts reading what the last run needed, while Compose still loads the model that says what is needed now.
 * The function that it returns takes the true scope and reads only the difference.
 */
export function beginDockerState(
  engine: Engine,
  guess: Scope = { images: [] },
): (scope: Scope) => Promise<DockerState> {
  const early = awaitedLater(
    Promise.all([
      readContainers(engine, guess.project),
      listVolumes(engine),
      listNetworks(engine),
      findImages(engine, guess.images),
    ]),
  )
  return async (scope) => {
    const [guessed, volumes, networks, known] = await early
    const asked = new Set(guess.images)
    const [listed, others] = await Promise.all([
      scope.project === guess.project ? guessed : readContainers(engine, scope.project),
      findImages(
        engine,
        scope.images.filter((name) => !asked.has(name)),
      ),
    ])
    const wanted = new Set(scope.images)
    return { ...listed, volumes, networks, images: new Map([...known, ...others].filter(([name]) => wanted.has(name))) }
  }
}

export function readDockerState(engine: Engine, scope: Scope): Promise<DockerState> {
  return beginDockerState(engine, scope)(scope)
}

export function projectHasObjects(project: string, { containers, volumes }: DockerState): boolean {
  return containers.some(({ role }) => role !== 'other') || volumes.some((volume) => volume.project === project)
}

async function readContainers(
  engine: Engine,
  project: string | undefined,
): Promise<Pick<DockerState, 'at' | 'containers'>> {
  const at = Date.now()
  if (project === undefined) return { at, containers: [] }
  return { at, containers: await withDetail(engine, await listContainers(engine, project), needsDetail) }
}
