import { composeFiles, noComposeFileError } from '../../compose/files.js'
import { loadModel, modelError } from '../../compose/load.js'
import type { Model } from '../../compose/model.js'
import { checkCompose } from '../../compose/version.js'
import { type Container, listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/artifacts.js'
import { type ArtifactFiles, observeArtifactFiles } from '../../site/artifacts/removal.js'
import { observeOrigins, type Standing } from '../../site/identity/folders.js'
import { projectNameOf } from '../../site/identity/ownership.js'
import type { Site } from '../../site/site.js'
import { blankRecord, type CheckoutRecord, readRecord } from '../../state/record.js'
import { type DockerState, readDockerState } from '../observe/docker-state.js'
import { awaitsEnvFile } from '../observe/pending-model.js'

/** All that a teardown might remove, across every profile, as plain data. */
export interface Inventory {
  project: string
  definition: CreateDefinition
  record: CheckoutRecord
  /** Absent when it does not load, or an env file that it needs is gone. */
  model: Model | undefined
  /** Stands in for an absent model, as far as it can. */
  rawModel: Model | undefined
  docker: DockerState
  origins: Record<string, Standing>
  /** The containers of other projects, which may use this one's volumes. */
  strangers: Container[]
  artifacts: ArtifactFiles[]
}

export async function takeInventory({ checkout, definition }: Site, engine: Engine): Promise<Inventory> {
  const stored = readRecord(checkout.dir)
  const record = stored === 'damaged' ? blankRecord(checkout.dir) : stored
  const declared = observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
  const hasFiles = composeFiles(checkout).loaded.length > 0
  const [result, everyContainer, artifacts] = await Promise.all([
    hasFiles ? loadModel(checkout, { allProfiles: true }) : undefined,
    checkCompose(checkout).then(() => listContainers(engine)),
    observeArtifactFiles(checkout.dir, declared, record.copies),
  ])

  // Without its env file the model may load all the same, under another name and with other volumes.
  const provisional = awaitsEnvFile(checkout, declared)
  const model = record.project && provisional ? undefined : result?.model
  const recordedName = record.project && { COMPOSE_PROJECT_NAME: record.project.name }
  const named = { ...checkout, env: { ...checkout.env, ...recordedName } }
  const rawModel = model || !hasFiles ? undefined : (await loadModel(named, { raw: true })).model
  const project =
    model?.name ?? record.project?.name ?? rawModel?.name ?? (provisional ? projectNameOf(checkout.dir) : undefined)
  if (project === undefined)
    throw result && !result.model ? modelError(result.complaint) : noComposeFileError(checkout.dir)

  const docker = await readDockerState(engine, { project, images: [] })
  const strangers = everyContainer.filter((container) => container.project !== project)
  const origins = observeOrigins(checkout, docker.containers)
  return { project, definition, record, model, rawModel, docker, origins, strangers, artifacts }
}

/** Neither Compose nor the record can say what the project's volumes are for. */
export function isUncharted({ model, rawModel, record }: Inventory): boolean {
  return !model && !rawModel && !record.project
}
