import { complaintError } from '../../compose/complaints.js'
import { noComposeFileError } from '../../compose/files.js'
import { type LoadedProject, loadProject, type ModelOptions } from '../../compose/load.js'
import type { Model } from '../../compose/model.js'
import { type ComposeProject, folderName, openProject, withName } from '../../compose/project.js'
import type { Target } from '../../docker/cli.js'
import { awaitedLater } from '../../lib/promises.js'
import { FROM_FOLDER, type OwnValues } from '../../state/own-values.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Applied } from '../own-values/apply.js'
import { holdsOwnValues } from '../own-values/marks.js'
import { type FoundRecord, findRecord } from './find-record.js'
import type { Home } from './folders.js'

/** Which Compose project a checkout is. */
export interface Identity {
  /** Every call of Compose goes through this, so that it gets the name below. */
  project: ComposeProject
  /** Absent while nothing tells it. */
  name: string | undefined
  /** Left alone, Compose would name the project after today's folder, and not find the data. */
  keepsName: boolean
  /** An env file is yet to be made, so the name may still change. */
  provisional: boolean
  /** Absent while there is no Compose file. */
  loaded: LoadedProject | undefined
  /** Present if the checkout has values of its own. */
  applied?: Applied
}

export interface NameFacts {
  dir: string
  record: CheckoutRecord
  /** From the shell, an env file or a context. */
  setName?: string
  /** From a model that has loaded with all its variables. */
  modelName?: string
  /** From a model that lacks some. */
  likelyName?: string
}

export interface IdentifyOptions extends ModelOptions {
  provisional: boolean
  adopt?: boolean
  /** Leave the local settings as they are. The project can then be asked about, but not run. */
  preview?: boolean
  /** These take the place of the recorded ones. */
  own?: OwnValues
}

/** The one answer to "which project and which record are this checkout's?". */
export async function identify(
  plain: ComposeProject,
  { provisional, adopt, preview, own: proposed, ...options }: IdentifyOptions,
): Promise<{ identity: Identity; stored: FoundRecord }> {
  const { dir } = plain
  const load = async (project: ComposeProject): Promise<LoadedProject | undefined> =>
    project.files.loaded.length > 0 ? loadProject(project, options) : undefined
  // Local settings may be out of step with the Compose files, so they are updated before the model is loaded.
  const hasOwnValues = holdsOwnValues(plain)
  const loading = hasOwnValues ? undefined : awaitedLater(load(plain))
  const stored = await findRecord(dir, async () => bestModel(await (loading ?? load(plain))), adopt)
  const own = proposed ?? ownValuesOf(stored.record)
  const applied =
    own || hasOwnValues
      ? await (await import('../own-values/apply.js')).applyOwnValues(plain, own, { preview })
      : undefined
  const base = applied?.project ?? plain
  const first = await (applied ? load(base) : loading)
  const composeName = bestModel(first)?.name
  const { record } = stored
  const name = projectName({
    dir,
    record,
    setName: base.name,
    modelName: provisional ? undefined : first?.model?.name,
    likelyName: composeName ?? (provisional ? folderName(dir) : undefined),
  })
  const project = name === undefined || name === composeName ? base : withName(base, name)
  const loaded = project === base || composeName === undefined ? first : await load(project)
  const keepsName = name === record.keptName && applied?.isFolderName === true && name !== applied.declaredName
  return { identity: { project, name, keepsName, provisional, loaded, applied }, stored }
}

/** For a command that loads the Compose files without asking whose project they are. */
export async function refreshOwnValues(checkout: Target): Promise<void> {
  const project = openProject(checkout)
  if (holdsOwnValues(project)) await identify(project, { provisional: false })
}

/** The name that an earlier folder gave the project is one of its own values. */
export function ownValuesOf({ own, keptName }: CheckoutRecord): OwnValues | undefined {
  return keptName ? { ...own, names: { [FROM_FOLDER]: keptName, ...own?.names } } : own
}

/** It also serves callers that read no files, and so apply no own values. That is why it looks at the kept name. */
export function projectName(facts: NameFacts): string | undefined {
  const { dir, record, setName, modelName, likelyName } = facts
  const name = setName ?? modelName ?? record.project?.name ?? likelyName
  return !setName && name === folderName(dir) ? (record.keptName ?? name) : name
}

/** The model, or what stands in for it. */
export function bestModel(loaded: LoadedProject | undefined): Model | undefined {
  return loaded?.model ?? loaded?.outline
}

/** The services of every profile, as far as the files can be read. */
export async function loadAllProfiles(project: ComposeProject): Promise<Model | undefined> {
  return project.files.loaded.length > 0 ? bestModel(await loadProject(project, { allProfiles: true })) : undefined
}

export function modelOf({ project, loaded }: Identity): Model {
  if (loaded?.model) return loaded.model
  throw loaded ? complaintError(loaded.complaint) : noComposeFileError(project.dir)
}

export function homeOf({ dir, files }: ComposeProject, { formerDirs }: CheckoutRecord): Home {
  return { dir, formerDirs, firstFile: files.loaded[0] }
}
