import { hostname } from 'node:os'
import type { CacheKey, Hints } from '../../cache/entry.js'
import { composeFiles } from '../../compose/files.js'
import { loadModel, type OldResult } from '../../compose/load.js'
import { readOverrideFacts } from '../../compose/local-settings/facts.js'
import { imagesUsed, type Model, mountedVolumeKeys } from '../../compose/model.js'
import type { Engine } from '../../docker/engine.js'
import { digest, fingerprint } from '../../lib/fingerprint.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import {
  type Artifact,
  hostUid,
  observeDeclaredArtifacts,
  observeInferredArtifacts,
} from '../../site/artifacts/artifacts.js'
import { type HealthFacts, oneShotsOf } from '../../site/health/health.js'
import { type Recalled, recall } from '../../site/identity/find-record.js'
import { observeOrigins, type Standing } from '../../site/identity/folders.js'
import { type BuiltImage, loadWatcher, observeBuilds } from '../../site/images/builds.js'
import type { Site } from '../../site/site.js'
import { readRecord } from '../../state/record.js'
import { beginDockerState, type DockerState, projectHasObjects, type Scope } from './docker-state.js'
import { observeInlineContent } from './inline-content.js'
import { type OneShotMounts, observeOneShotMounts } from './one-shot-mounts.js'
import { awaitsEnvFile, checkComposeFileExists, checkInitCanMend } from './pending-model.js'

/** One look at a checkout and its daemon, as plain data. Conditions and plans are pure functions of it. */
export interface Observation extends Recalled {
  key: CacheKey
  definition: CreateDefinition
  /** Absent while it cannot load for want of an artifact. */
  model: Model | undefined
  modelResult: OldResult
  scope: Scope
  /** An env file is yet to be made, so the project's name may still change. */
  provisional: boolean
  artifacts: Artifact[]
  initVolumes: InitVolume[]
  builds: BuiltImage[]
  oneShots: string[]
  oneShotMounts: OneShotMounts[]
  inlineContent: Record<string, string>
  /** The fingerprint of the shell variables that matter beyond the model. */
  variables: string
  docker: DockerState
  origins: Record<string, Standing>
}

export interface InitVolume {
  key: string
  name: string
}

export interface ObserveOptions {
  /** A model that is known to be current. */
  model?: OldResult
  hints?: Hints
}

export async function observe(site: Site, engine: Engine, options: ObserveOptions = {}): Promise<Observation> {
  const { checkout, definition } = site
  const { dir } = checkout
  const finishDockerState = beginDockerState(engine, options.hints)
  void loadWatcher(definition.images)
  const stored = readRecord(dir)
  const override = readOverrideFacts(composeFiles(checkout).override)
  const declared = observeDeclaredArtifacts(dir, definition.init_artifacts ?? [])

  const loadable = checkComposeFileExists(checkout, declared)
  const modelResult = loadable ? (options.model ?? (await loadModel(checkout))) : { complaint: 'no Compose file yet' }
  const { model } = modelResult
  const artifacts = definition.init_artifacts ? declared : observeInferredArtifacts(dir, modelResult)
  const rawName = !model && loadable ? await checkInitCanMend(checkout, modelResult.complaint, artifacts) : undefined
  const provisional = awaitsEnvFile(checkout, artifacts)
  const recordedName = stored === 'damaged' ? undefined : stored.project?.name
  const project = model?.name ?? (provisional ? (recordedName ?? rawName) : (rawName ?? recordedName))

  const scope = { project, images: model ? imagesUsed(model, checkout.env) : [] }
  const docker = await finishDockerState(scope)
  const liveProject = project !== undefined && !provisional && projectHasObjects(project, docker) ? project : undefined
  const contents = options.hints?.contents ?? {}
  const oneShots = model ? oneShotsOf(model, definition.one_shots) : []
  return {
    ...recall(site, { stored, model, liveProject, artifacts }),
    key: cacheKey(site, override.text),
    definition,
    model,
    modelResult,
    scope,
    provisional,
    artifacts,
    initVolumes: model ? initVolumesOf(definition, model) : [],
    builds: model ? await observeBuilds(site, { model, images: docker.images, override, contents }) : [],
    oneShots,
    oneShotMounts: model ? observeOneShotMounts(model, oneShots) : [],
    inlineContent: model ? observeInlineContent(checkout, model) : {},
    variables: variablesFingerprint(site),
    docker,
    origins: observeOrigins(checkout, docker.containers),
  }
}

/** What lets the next look be quicker. */
export function hintsFrom({ scope, builds }: Observation): Hints {
  const known = builds.flatMap(({ files }) =>
    files && files.doubt === undefined ? [[files.stamp, files.content]] : [],
  )
  return { ...scope, contents: Object.fromEntries(known) }
}

export function healthFacts(model: Model, { oneShots, docker }: Observation): HealthFacts {
  return { model, oneShots, containers: docker.containers, at: docker.at }
}

/** A volume that none of the model's services mounts is never created, so it is not required. */
export function initVolumesOf({ init_volumes }: CreateDefinition, model: Model): InitVolume[] {
  const declared = init_volumes && new Set(init_volumes.map(({ name }) => name))
  return mountedVolumeKeys(model)
    .filter((key) => declared?.has(key) ?? true)
    .map((key) => ({ key, name: model.volumes?.[key]?.name ?? key }))
}

function cacheKey({ checkout, plugin = '', definition }: Site, overrideText: string | undefined): CacheKey {
  return {
    host: hostname(),
    user: hostUid(),
    plugin,
    dir: checkout.dir,
    override: digest(overrideText),
    definition: fingerprint(definition),
  }
}

/** Compose's own settings, and what the definition's commands mention. */
function variablesFingerprint({ checkout: { env }, definition }: Site): string {
  const commands = JSON.stringify([definition.docker_compose_build, definition.docker_compose_up])
  const names = [
    ...Object.keys(env)
      .filter((name) => /^(COMPOSE_(?!PROGRESS|ANSI|MENU)|DOCKER_DEFAULT_PLATFORM$)/.test(name))
      .sort(),
    ...[...commands.matchAll(/\$\{?(\w+)/g)].flatMap((match) => match[1] ?? []),
  ]
  return digest(names.map((name) => [name, env[name]]))
}
