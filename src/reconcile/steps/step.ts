import type { ComposeProject } from '../../compose/project.js'
import type { Container } from '../../docker/containers.js'
import type { HolderRequest } from '../../docker/holders.js'
import type { Command } from '../../lib/text.js'
import type { Artifact } from '../../site/artifacts/kind.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import type { VerifiedSnapshot } from '../../snapshots/restore.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Cause, SnapshotReason } from '../causes.js'
import type { Move } from '../moves/move.js'
import type { Observation } from '../observe/observe.js'
import type { ReusableImage } from '../reusable-images.js'
import type { SnapshotContents } from '../snapshots/contents.js'
import type { CopyWork } from '../snapshots/copy-plan.js'
import type { RestorePlan } from '../snapshots/restore-plan.js'

/** One thing that a plan does, with all that is needed to do it. Each kind has a file in this folder. */
export type Step =
  | SettleStep
  | StopStep
  | OrphansStep
  | ReattachStep
  | RenewStep
  | InitStep
  | BuildStep
  | UpStep
  | FirstStartStep
  | SnapshotStep
  | RestoreStep
  | CopyStep
  | ReuseImagesStep
  | DownStep
  | RemoveVolumeStep
  | RemoveFileStep
  | RemoveImageStep
  | RemoveSnapshotStep
  | ForgetStep

export type DoneStep = Step & { milliseconds?: number }

/** What the user asked of a reconcile. */
export interface ReconcileOptions {
  /** Only these services, and what they need. None means the whole site. */
  services?: string[]
  profiles?: string[]
  /** Build every image that may be built. */
  build?: boolean
  force?: boolean
  dryRun?: boolean
  /** For the up step only. */
  noBuild?: boolean
  /** Stop after init. */
  setupOnly?: boolean
  removeOrphans?: boolean
  newSecrets?: boolean
  adopt?: boolean
  /** The folder of the site that this one is being forked from. */
  copyOf?: string
  noSnapshot?: boolean
  waitSeconds?: number
}

export interface Commands {
  project: ComposeProject
  list: Command[]
  /** `terminal` lets them ask the user. `decline` is for when Compose would ask whether to wipe a volume. */
  input: 'terminal' | 'none' | 'decline'
  /** Seconds that each may take. */
  timeout?: number
}

interface Kind<Name> {
  kind: Name
  causes: Cause[]
}

/** These change what is missing, so they end with a new observation, from which the rest is planned again. */
interface Converging<Name> extends Kind<Name> {
  commands: Commands
  observation: Observation
  options: ReconcileOptions
}

export interface SettleStep extends Omit<Converging<'settle'>, 'commands'> {
  moves: Move[]
}

export interface StopStep extends Kind<'stop'> {
  containers: Container[]
}

export interface OrphansStep extends Kind<'orphans'> {
  remove: Container[]
  /** These hold anonymous data, so they are only stopped. */
  keep: Container[]
  /** These take the place of removed ones that held data, but had a name that a service needs. */
  placeholders: HolderRequest[]
}

export interface ReattachStep extends Kind<'reattach'> {
  /** These lack the volumes, and make room for the placeholders. */
  containers: Container[]
  placeholders: HolderRequest[]
}

export interface RenewStep extends Kind<'renew'> {
  containers: Container[]
  volumes: string[]
  placeholders: HolderRequest[]
}

export interface InitStep extends Converging<'init'> {
  artifacts: Artifact[]
}

export interface BuildStep extends Converging<'build'> {
  services: string[]
}

export interface UpStep extends Converging<'up' | 'restart'> {
  /** The pre_start hooks that Compose will run, and the earlier runners that it will clear away first. */
  hooks: { service: string; programs: string[]; staleRunners: string[] }[]
}

export interface FirstStartStep extends Kind<'first-start'> {
  commands: Commands
  observation: Observation
}

export interface SnapshotStep extends Kind<'snapshot'> {
  name: string
  automatic: boolean
  reason: SnapshotReason
  contents: SnapshotContents
  /** Start the stopped services again after a success too. */
  restart: boolean
  /** Automatic snapshots that must not be pruned. */
  protect: string[]
}

export interface RestoreStep extends Kind<'restore'> {
  facts: SiteFacts
  survey: DataSurvey
  snapshot: VerifiedSnapshot
  plan: RestorePlan
  /** What it takes to repeat it, and whether a snapshot is saved first. */
  flags: string[]
  undoable: boolean
}

/** A fork's restore: the data comes from another site, and not from a snapshot. */
export interface CopyStep extends Kind<'copy'>, CopyWork {}

export interface ReuseImagesStep extends Kind<'reuse-images'> {
  images: ReusableImage[]
}

export interface DownStep extends Kind<'down'> {
  commands: Commands
  /** Removed by id, since Compose finds only those that its files name. */
  networks?: { name: string; id: string }[]
  containers: Container[]
}

export interface RemoveVolumeStep extends Kind<'remove-volume'> {
  volume: string
}

export interface RemoveFileStep extends Kind<'remove-file'> {
  dir: string
  path: string
  /** A data folder that a container owns, which only Docker can empty. */
  throughDocker?: boolean
}

export interface RemoveImageStep extends Kind<'remove-image'> {
  /** A name, or the id of an image that has none. */
  image: string
  bytes: number
}

export interface RemoveSnapshotStep extends Kind<'remove-snapshot'> {
  library: string
  name: string
  site: string
  bytes: number
}

export interface ForgetStep extends Kind<'forget'> {
  site: string
  contexts: string[]
  /** Absent when there is none, or it stays. */
  record: CheckoutRecord | undefined
  folderGone: boolean
}
