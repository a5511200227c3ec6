import { composeCalls } from '../../compose/calls.js'
import { isConfigHash, readConfigHashes } from '../../compose/config-hashes.js'
import { type Model, type Service, sharedServices } from '../../compose/model.js'
import { replicasByService } from '../../docker/containers.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { isAsLastRun } from '../plan/receipt.js'
import type { Observation } from './observe.js'

/** For each service with containers: whether Compose would recreate them for its configuration. `null` is "not known". */
export type ConfigDrift = Map<string, boolean | null>

/** Asks Compose for its hashes. A run does without this, since it leaves the recreating to Compose. */
export async function readConfigDrift(observation: Observation): Promise<ConfigDrift> {
  const {
    identity: { project, loaded, provisional },
    wanted,
    live,
  } = observation
  const replicas = replicasByService(live.containers)
  if (!loaded?.model || replicas.size === 0) return new Map()
  const { model } = loaded
  // Some versions print another hash than they put on the container, as with label_file.
  const isUnchanged = (name: string): boolean => isAsLastRun(observation, name, replicas.get(name) ?? [])
  const names = Object.keys(model.services).filter((name) => replicas.has(name))
  const comparable = !provisional && !upHasOwnContext(wanted.definition)
  const needsHashes = comparable && !names.every(isUnchanged)
  const hashes = needsHashes
    ? await readConfigHashes(project, loaded.json, (name) => replicas.get(name)?.[0]?.id)
    : new Map<string, string>()
  const driftOf = (name: string): boolean | null => {
    const service = model.services[name] ?? {}
    if (comparable && isUnchanged(name)) return false
    if (changesAtStart(model, service) || !sharedServices(service).every((host) => replicas.has(host.service)))
      return null
    const hash = hashes.get(name)
    if (service.label_file && replicas.get(name)?.some(({ configHash }) => configHash !== hash)) return null
    return anyOf(
      (replicas.get(name) ?? []).map(({ configHash }) =>
        hash && isConfigHash(configHash) ? configHash !== hash : null,
      ),
    )
  }
  return new Map(names.map((name) => [name, driftOf(name)]))
}

export function upHasOwnContext({ docker_compose_up }: CreateDefinition): boolean {
  return composeCalls(docker_compose_up).some(({ verb, ownContext }) => verb === 'up' && ownContext)
}

export function anyOf(answers: (boolean | null)[]): boolean | null {
  return answers.includes(true) || (answers.includes(null) ? null : false)
}

/** `up` adds variables and mounts to these services, so `config` cannot give their hash. */
function changesAtStart(model: Model, { use_api_socket, models, depends_on = {} }: Service): boolean {
  return Boolean(use_api_socket || models) || Object.keys(depends_on).some((name) => model.services[name]?.provider)
}
