import { hostname } from 'node:os'
import type { CacheEntry, CacheKey, Hints } from '../../cache/entry.js'
import { complaintError } from '../../compose/complaints.js'
import { readOverrideFacts } from '../../compose/local-settings/facts.js'
import { imagesUsed, type Model, selectedPart, servicesUsing } from '../../compose/model.js'
import { type ComposeProject, openProject } from '../../compose/project.js'
import { checkCompose } from '../../compose/version.js'
import { withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { beginInspecting } from '../../docker/images.js'
import { digest, fingerprint } from '../../lib/fingerprint.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { withGainedKeys } from '../../site/artifacts/gained-keys.js'
import { hostUid } from '../../site/artifacts/host-uid.js'
import type { Artifact } from '../../site/artifacts/kind.js'
import { observeDeclaredArtifacts, observeInferredArtifacts } from '../../site/artifacts/observe.js'
import { awaitsEnvFile, checkComposeFileExists, initCanFix } from '../../site/artifacts/pending.js'
import { definitionEnv } from '../../site/command-env.js'
import { databaseVolumes } from '../../site/data/databases.js'
import { type InitVolume, initVolumesOf } from '../../site/data/stores.js'
import { beginDockerState } from '../../site/docker-state.js'
import { type LiveState, type SiteFacts, withDockerState } from '../../site/facts.js'
import { type HealthFacts, oneShotsOf } from '../../site/health/health.js'
import type { FoundRecord } from '../../site/identity/find-record.js'
import { type IdentifyOptions, identify } from '../../site/identity/identify.js'
import { type BuiltImage, loadWatcher, observeBuilds, withOwnImages } from '../../site/images/builds.js'
import type { Site } from '../../site/site.js'
import type { LastStart } from '../../state/last-start.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Move } from '../moves/move.js'
import type { Run } from '../run.js'
import type { SnapshotContents } from '../snapshots/contents.js'
import type { ConfigDrift } from './config-drift.js'
import { findOldInlineContent, type InlineFile, inlineFilesOf } from './inline-content.js'
import { type MountState, observeMounts } from './mounts.js'
import { type OneShotFiles, observeOneShotFiles } from './one-shot-files.js'
import type { StartSurvey } from './start-survey.js'
import { comparedServices, suspectsAmong } from './suspects.js'

/** One look at a checkout and its daemon. Conditions and plans are pure functions of it. */
export interface Observation extends SiteFacts {
  wanted: Wanted
  live: Live
  stored: FoundRecord & { entry: CacheEntry | undefined }
  /** Only a run that has something to do needs this. */
  survey?: StartSurvey
  /** What an automatic snapshot would hold. It comes with the survey, where one may be due. */
  savable?: SnapshotContents
  /** The values that it is about to get for those that are taken. */
  moves?: Move[]
  /** Only a plan that is shown needs this. */
  drift?: ConfigDrift
}

export type Surveyed = Observation & { survey: StartSurvey }

/** What the checkout's files ask for. */
export interface Wanted {
  key: CacheKey
  definition: CreateDefinition
  /** The chosen services. The model then has only these, and what they need. */
  services?: string[]
  /** What the definition's commands get. */
  commandEnv: NodeJS.ProcessEnv
  /** Absent while it cannot load for want of an artifact. */
  model: Model | undefined
  images: string[]
  initVolumes: InitVolume[]
  oneShots: string[]
  inlineFiles: Record<string, InlineFile[]>
  /** The fingerprint of the shell variables that matter beyond the model. */
  variables: string
}

/** What there is, in the checkout and on the daemon. */
export interface Live extends LiveState {
  artifacts: Artifact[]
  builds: BuiltImage[]
  mounts: MountState[]
  oneShotFiles: OneShotFiles[]
  /** The ids of the containers that hold an outdated inline secret or config. */
  oldInline: string[]
}

export interface ObserveOptions extends Pick<IdentifyOptions, 'adopt' | 'preview' | 'own'> {
  entry?: CacheEntry
  hints?: Hints
  /** An observation whose model and record are known to be current. */
  reuse?: Observation
  /** Other projects' containers may be left out, until `withSurvey` adds them. */
  expectsHit?: boolean
}

export async function observe(
  { site, engine, services }: Pick<Run, 'site' | 'engine' | 'services'>,
  options: ObserveOptions = {},
): Promise<Observation> {
  const { checkout, definition } = site
  const { reuse, entry, hints = entry?.hints, adopt, preview, own, expectsHit } = options
  const finishDockerState = beginDockerState(
    engine,
    hints && { ...hints, narrow: expectsHit ? hints.narrow : undefined },
  )
  const inspectBases = beginInspecting(engine, hints?.baseImages)
  void loadWatcher(definition.images)
  const plain = openProject(checkout)
  const declared = observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
  checkComposeFileExists(plain, declared)

  const found = reuse ?? (await identify(plain, { provisional: awaitsEnvFile(plain, declared), adopt, preview, own }))
  const override = readOverrideFacts(plain.files.override)
  const { project, name, loaded } = found.identity
  const infers = loaded && (!definition.init_artifacts || site.alsoInfersArtifacts)
  const inferred = infers ? observeInferredArtifacts(checkout.dir, loaded) : []
  const { copies, exampleKeys } = found.stored.record
  const compared = withGainedKeys(declared, { dir: checkout.dir, envFiles: project.envFiles, copies, exampleKeys })
  const artifacts = [...compared, ...inferred.filter(({ file }) => !declared.some((each) => each.file === file))]
  if (loaded?.complaint) {
    await checkCompose(project)
    if (!initCanFix(project, loaded.complaint, artifacts)) throw complaintError(loaded.complaint)
  }

  const model = loaded?.model && services ? selectedPart(loaded.model, services) : loaded?.model
  const wanted = { ...wantedBy(site, project, model, override.text), services }
  const { identity, stored, live } = withDockerState(
    found,
    await finishDockerState({ project: name, images: wanted.images, databaseVolumes: model && databaseVolumes(model) }),
  )
  const buildFacts = loaded?.model && {
    engine,
    record: stored.record,
    model: services ? servicesUsing(loaded.model, wanted.images, project.settings) : loaded.model,
    settings: project.settings,
    images: live.images,
    inspectBases,
    override,
    contents: hints?.contents ?? {},
  }
  const builds = buildFacts ? await observeBuilds(site, buildFacts) : []
  return {
    identity,
    wanted: { ...wanted, commandEnv: definitionEnv(site, live.containers, loaded?.model) },
    live: {
      ...live,
      artifacts,
      builds,
      images: withOwnImages(live.images, builds, stored.record),
      ...(await observeHeld(engine, wanted, live, stored.record.lastStart)),
    },
    stored: { ...stored, record: stored.damaged ? withNoImageTrusted(stored.record, model) : stored.record, entry },
  }
}

/** The observation once this record has been saved. */
export function withRecord(observation: Observation, record: CheckoutRecord): Observation {
  return { ...observation, stored: { record, damaged: false, entry: observation.stored.entry } }
}

/** What lets the next look be quicker. */
export function hintsFrom({ wanted, live }: Observation): Hints {
  const known = live.builds.flatMap(({ files }) =>
    files && files.doubt === undefined ? [[files.stamp, files.content]] : [],
  )
  // These are inspected on every look, whatever has changed.
  const alwaysCompared = wanted.model ? comparedServices(wanted.model, wanted.oneShots) : []
  const inspected = live.containers.filter(({ service }) => alwaysCompared.includes(service)).map(({ id }) => id)
  const baseImages = live.builds.flatMap((build) => Object.keys(build.baseImages ?? {}))
  const narrow = wanted.model && { project: wanted.model.name, databaseVolumes: databaseVolumes(wanted.model) }
  return { images: wanted.images, baseImages, inspected, narrow, contents: Object.fromEntries(known) }
}

export function healthFacts(model: Model, { wanted, live, stored }: Observation): HealthFacts {
  const { crashes, hooksUnprovenSince } = stored.record.lastStart ?? {}
  const { oneShots, definition } = wanted
  return {
    model,
    oneShots,
    mayExit: definition.may_exit,
    containers: live.containers,
    at: live.at,
    crashes,
    hooksUnprovenSince,
  }
}

/** What the containers hold of the host and of each other. */
async function observeHeld(
  engine: Engine,
  { model, oneShots, inlineFiles }: Pick<Wanted, 'model' | 'oneShots' | 'inlineFiles'>,
  { containers, at }: LiveState,
  last: LastStart | undefined,
): Promise<Pick<Live, 'containers' | 'mounts' | 'oneShotFiles' | 'oldInline'>> {
  if (!model) return { containers, mounts: [], oneShotFiles: [], oldInline: [] }
  const files = { mounts: observeMounts(model, oneShots), oneShotFiles: observeOneShotFiles(model, oneShots) }
  return {
    ...files,
    containers: await withDetail(
      engine,
      containers,
      suspectsAmong({ ...files, model, oneShots, containers, last, at }),
    ),
    oldInline: await findOldInlineContent(engine, containers, inlineFiles, last?.inline),
  }
}

function wantedBy(
  site: Site,
  project: ComposeProject,
  model: Model | undefined,
  override: string | undefined,
): Omit<Wanted, 'commandEnv'> {
  const { checkout, plugin = '', definition } = site
  return {
    key: {
      host: hostname(),
      user: hostUid(),
      plugin,
      dir: checkout.dir,
      override: digest(override),
      definition: fingerprint(definition),
    },
    definition,
    model,
    images: model ? imagesUsed(model, project.settings) : [],
    initVolumes: model ? initVolumesOf(definition, model) : [],
    oneShots: model ? oneShotsOf(model, definition.one_shots) : [],
    inlineFiles: model ? inlineFilesOf(project, model) : {},
    variables: variablesFingerprint(site),
  }
}

function withNoImageTrusted(record: CheckoutRecord, model: Model | undefined): CheckoutRecord {
  const unfinished = Object.keys(model?.services ?? {}).map((name) => [name, { id: '', recipe: '' }])
  return { ...record, images: Object.fromEntries(unfinished) }
}

/** Compose's own settings, and what the definition's commands mention. */
function variablesFingerprint({ checkout: { env }, definition }: Site): string {
  const commands = JSON.stringify([definition.docker_compose_build, definition.docker_compose_up])
  const names = [
    ...Object.keys(env)
      .filter((name) => /^(COMPOSE_(?!PROGRESS|ANSI|MENU|PROFILES)|DOCKER_DEFAULT_PLATFORM$)/.test(name))
      .sort(),
    ...[...commands.matchAll(/\$\{?(\w+)/g)].flatMap((match) => match[1] ?? []),
  ]
  return digest(names.map((name) => [name, env[name]]))
}
