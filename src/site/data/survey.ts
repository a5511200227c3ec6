import { readdirSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import type { DaemonInfo, Engine } from '../../docker/engine.js'
import { hasErrorCode } from '../../lib/errors.js'
import { isGitPlaceholder, isWithin, realPathIfReachable } from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import type { SiteFacts } from '../facts.js'
import { bestModel } from '../identity/identify.js'
import { findNeighbours, type Neighbour } from '../identity/neighbours.js'
import { type DataStore, listFolderStores, listVolumeStores } from './stores.js'

/** Where a site's data is, and who else has a claim on it. A hit changes nothing, and so does without this. */
export interface DataSurvey {
  daemon: Pick<DaemonInfo, 'id' | 'root'>
  stores: DataStore[]
  neighbours: Neighbour[]
}

export async function surveyData(
  { identity, stored, live }: SiteFacts,
  definition: CreateDefinition,
  engine: Engine,
): Promise<DataSurvey> {
  const { dir } = identity.project
  const daemon = await engine.info()
  const facts = {
    ...live,
    dir,
    name: identity.name,
    model: bestModel(identity.loaded),
    definition,
    record: stored.record,
    daemon,
  }
  const stores = [...listVolumeStores(facts), ...(await examineFolders(dir, listFolderStores(facts)))]
  return { daemon, stores, neighbours: neighboursOf({ identity, stored }, stores) }
}

export function neighboursOf({ identity, stored }: Omit<SiteFacts, 'live'>, stores: DataStore[]): Neighbour[] {
  const sources = stores.map(({ kind, source }) => (kind === 'folder' ? resolve(identity.project.dir, source) : source))
  return findNeighbours(stored, identity.name, sources)
}

async function examineFolders(dir: string, candidates: DataStore[]): Promise<DataStore[]> {
  // Git knows a file only by its real path, and that is also what a teardown would delete.
  const folderOf = ({ source }: DataStore): string => realPathIfReachable(resolve(dir, source)) ?? resolve(dir, source)
  const inside = candidates.map(folderOf).filter((folder) => isWithin(dir, folder))
  const tracked = (await trackedFiles(inside)).filter((file) => !isGitPlaceholder(basename(file)))
  return candidates.flatMap((store) => {
    const folder = folderOf(store)
    const state = tracked.some((file) => isWithin(folder, file)) ? undefined : stateOf(folder)
    return state ? [{ ...store, state }] : []
  })
}

/** `undefined` for a file. */
function stateOf(folder: string): DataStore['state'] | undefined {
  try {
    return readdirSync(folder).every(isGitPlaceholder) ? 'absent' : 'present'
  } catch (error) {
    // A database closes its folder to other users.
    return hasErrorCode(error, 'ENOTDIR') ? undefined : hasErrorCode(error, 'ENOENT') ? 'absent' : 'present'
  }
}
