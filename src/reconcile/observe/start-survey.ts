import { existsSync } from 'node:fs'
import { basename, dirname, relative, resolve } from 'node:path'
import { imageName, type Model } from '../../compose/model.js'
import { type ComposeProject, folderName } from '../../compose/project.js'
import { type Container, isAlive } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { inspectImages } from '../../docker/images.js'
import { realPathIfReachable } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { libraryOf } from '../../site/data/library.js'
import { servicesMounting } from '../../site/data/mounting.js'
import type { DataStore } from '../../site/data/stores.js'
import { type DataSurvey, surveyData } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { originsOf } from '../../site/identity/folders.js'
import { bestModel, homeOf, loadAllProfiles } from '../../site/identity/identify.js'
import { listSnapshots } from '../../snapshots/library.js'
import { recordFile } from '../../state/files.js'
import { claimsOf } from '../../state/record.js'
import type { Run } from '../run.js'

/** What must be known before any of a site's containers start. */
export interface StartSurvey extends DataSurvey {
  /** The project's containers whose service no profile has any more, and the ended ones of `compose run`. */
  strays: Container[]
  /** Those of them that came from Compose files which this checkout does not load. */
  fromOtherFiles: string[]
  /** What this checkout still runs under a name that it had before. */
  formerContainers: Container[]
  /** The folders that other projects' containers were started from, that are no longer there, and that nothing explains. */
  goneFolders: string[]
  /** Where their images ask for volumes, for the services that have left one behind. Absent for a missing image. */
  imageVolumes: Map<string, string[]>
  /** The databases' volumes that no service of any profile mounts now. */
  dropped: DataStore[]
  hasSnapshots: boolean
}

export async function surveyForStart(
  { site, engine }: Pick<Run, 'site' | 'engine'>,
  facts: SiteFacts,
): Promise<StartSurvey> {
  const { identity, stored, live } = facts
  const { project } = identity
  const [data, strays] = await Promise.all([surveyData(facts, site.definition, engine), findStrays(facts)])
  const alive = live.otherContainers.filter(isAlive)
  const origins = originsOf(homeOf(project, stored.record), alive)
  const formerNames = [
    ...claimsOf(stored.record).map(({ name }) => name),
    ...(identity.keepsName ? [folderName(project.dir)] : []),
  ]
  const isFormer = ({ project: name = '', workingDir = '' }: Container): boolean =>
    formerNames.includes(name) && (origins[workingDir] === 'ours' || origins[workingDir] === 'moved')
  return {
    ...data,
    strays,
    fromOtherFiles: strays.filter((container) => isFromOtherFiles(container, project)).map(({ id }) => id),
    formerContainers: identity.provisional ? [] : alive.filter(isFormer),
    goneFolders: withoutRecords(Object.keys(origins).filter((folder) => origins[folder] === 'gone')),
    imageVolumes: await findImageVolumes(engine, facts, data),
    dropped: await findDropped(facts, data),
    hasSnapshots: listSnapshots(libraryOf(stored.record)).snapshots.length > 0,
  }
}

/** Those that the model does not account for. Some may belong to a profile that is not active. */
export function possibleStrays(model: Model, containers: Container[]): Container[] {
  return containers.filter(({ role, service, state }) =>
    role === 'replica' ? !Object.hasOwn(model.services, service) : role === 'one-off' && state === 'exited',
  )
}

async function findStrays({ identity: { project, loaded, provisional }, live }: SiteFacts): Promise<Container[]> {
  const possible = loaded?.model && !provisional ? possibleStrays(loaded.model, live.containers) : []
  if (!possible.some(({ role }) => role === 'replica')) return possible
  const whole = await loadAllProfiles(project)
  return whole ? possibleStrays(whole, possible) : []
}

async function findDropped({ identity }: SiteFacts, { stores }: DataSurvey): Promise<DataStore[]> {
  const { name, project, loaded } = identity
  // An orphan still holds its anonymous volume.
  const isUnused = ({ inUse, mount }: DataStore): boolean => (mount ? !loaded?.model?.services[mount.service] : !inUse)
  const unused = stores.filter(
    (each) =>
      each.kind !== 'folder' && each.database && each.project === name && each.state === 'present' && isUnused(each),
  )
  const whole = unused.length > 0 ? await loadAllProfiles(project) : undefined
  return whole ? unused.filter((store) => servicesMounting(whole, store, project.dir).length === 0) : []
}

/** A file that is gone was the project's own, on another branch or under another name. */
function isFromOtherFiles({ configFiles, workingDir = '' }: Container, { dir, files }: ComposeProject): boolean {
  const loaded = files.loaded.map(realPathIfReachable)
  const home = dirname(files.loaded[0] ?? dir)
  return configFiles.some((file) => {
    const today = realPathIfReachable(resolve(home, relative(workingDir, file)))
    return basename(file) === '-' || (today !== undefined && !loaded.includes(today))
  })
}

async function findImageVolumes(
  engine: Engine,
  { identity }: SiteFacts,
  { stores }: DataSurvey,
): Promise<Map<string, string[]>> {
  const model = bestModel(identity.loaded)
  const names = stores.flatMap(({ mount, inUse, state }) =>
    model && mount && !inUse && state === 'present' && Object.hasOwn(model.services, mount.service)
      ? [[mount.service, imageName(model, mount.service, identity.project.settings)] as const]
      : [],
  )
  const images = await inspectImages(engine, unique(names.map(([, image]) => image)))
  return new Map(
    names.flatMap(([service, name]) => {
      const image = images.get(name)
      return image ? [[service, image.volumes]] : []
    }),
  )
}

/** A folder that has a record is known not to be this checkout, or that record would be this checkout's. */
function withoutRecords(folders: string[]): string[] {
  return folders.filter((dir) => !existsSync(recordFile({ dir })))
}
