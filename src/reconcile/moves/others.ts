import { join, relative } from 'node:path'
import type { Model } from '../../compose/model.js'
import { type Container, listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { describeNetworks, listVolumes, type Network, type Volume } from '../../docker/resources.js'
import { fileDigest } from '../../lib/fingerprint.js'
import { historyOf } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { originsOf } from '../../site/identity/folders.js'
import { homeOf } from '../../site/identity/identify.js'
import { asNeighbour, type Neighbour, otherRecords } from '../../site/identity/neighbours.js'
import type { OwnValues } from '../../state/own-values.js'
import { claimsOf, isOnDaemon } from '../../state/record.js'
import type { Surveyed } from '../observe/observe.js'

export interface OtherSite extends Neighbour {
  /** Its values count as taken although it may not run: it is starting right now, or is the source of a fork. */
  reserves: boolean
}

/** What there is beside a checkout. It is read under the lock on claims, so it is newer than the observation. */
export interface Others {
  sites: OtherSite[]
  /** All of the daemon's. */
  containers: Container[]
  networks: Network[]
  volumes: Volume[]
  /** The other checkouts that have this project. */
  foldersOf(project: string | undefined): string[]
  /** Whether one of these folders is a checkout of the same site. */
  hasCopy(folders: string[]): Promise<boolean>
}

export async function readOthers(engine: Engine, observation: Surveyed, copyOf: string | undefined): Promise<Others> {
  const { identity, stored, survey } = observation
  const { dir, files } = identity.project
  const [containers, networks, volumes] = await Promise.all([
    listContainers(engine),
    describeNetworks(engine),
    listVolumes(engine),
  ])
  const sites = otherRecords(stored)
    .filter(({ project }) => !project || isOnDaemon(project, survey.daemon))
    .map((record) => asNeighbour(record, dir))
    .map((site) => ({ ...site, reserves: site.busy || (site.record.dir === copyOf && copyOf !== dir) }))
  const foldersOf = (name: string | undefined): string[] => {
    const started = containers.filter(({ project }) => name !== undefined && project === name)
    const origins = originsOf(homeOf(identity.project, stored.record), started)
    const claiming = sites.filter(({ record }) => claimsOf(record).some((claim) => claim.name === name))
    const known = claiming.flatMap(({ location }) => location ?? [])
    return known.length > 0 ? known : Object.keys(origins).filter((folder) => origins[folder] === 'foreign')
  }
  const isCopy = async (folder: string): Promise<boolean> => {
    if (folder === copyOf) return true
    const [ours, theirs] = await Promise.all([historyOf(dir), historyOf(folder)])
    if (ours.length > 0 && theirs.length > 0) return ours.some((root) => theirs.includes(root))
    const [first = ''] = files.loaded
    return fileDigest(first) === fileDigest(join(folder, relative(dir, first)))
  }
  const hasCopy = async (folders: string[]): Promise<boolean> =>
    (await Promise.all(unique(folders).map(isCopy))).includes(true)
  return { sites, containers, networks, volumes, foldersOf, hasCopy }
}

/** What the choices of one checkout look at. `model` has the services that are to start, under the project's final name. */
export interface Situation {
  engine: Engine
  observation: Surveyed
  others: Others
  model: Model
  own: OwnValues
  /** The project has just got a name of its own, so nothing on the daemon is its yet. */
  isNew: boolean
}
