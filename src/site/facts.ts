import type { ComposeProject } from '../compose/project.js'
import type { Engine } from '../docker/engine.js'
import { beginDockerState, type DockerState } from './docker-state.js'
import type { FoundRecord } from './identity/find-record.js'
import { type Origin, originsOf } from './identity/folders.js'
import { homeOf, type IdentifyOptions, type Identity, identify } from './identity/identify.js'

export interface LiveState extends DockerState {
  /** The folders from which the project's containers were started. */
  origins: Record<string, Origin>
}

/** What every command that touches a site needs to know of it. */
export interface SiteFacts {
  identity: Identity
  stored: FoundRecord
  live: LiveState
}

export async function readSiteFacts(
  project: ComposeProject,
  engine: Engine,
  options: IdentifyOptions,
): Promise<SiteFacts> {
  const finishDockerState = beginDockerState(engine)
  const { identity, stored } = await identify(project, options)
  return withDockerState({ identity, stored }, await finishDockerState({ project: identity.name, images: [] }))
}

export function withDockerState({ identity, stored }: Omit<SiteFacts, 'live'>, docker: DockerState): SiteFacts {
  const origins = originsOf(homeOf(identity.project, stored.record), docker.containers)
  return { identity, stored, live: { ...docker, origins } }
}
