import type { Container } from '../../docker/containers.js'
import { isWithin } from '../../lib/files.js'
import { groupBy, unique } from '../../lib/lists.js'
import type { SiteEntry } from '../../state/known-sites.js'
import { blankRecord, claimsOf } from '../../state/record.js'
import { originsOf } from './folders.js'
import { projectName } from './identify.js'

/** The services' containers on a daemon, arranged for looking up many sites. */
export interface ContainerIndex {
  byProject: Map<string | undefined, Container[]>
  projectByFolder: Map<string | undefined, string | undefined>
}

export function indexContainers(containers: Container[]): ContainerIndex {
  const replicas = containers.filter(({ role }) => role === 'replica')
  return {
    byProject: groupBy(replicas, ({ project }) => project),
    projectByFolder: new Map(replicas.map(({ workingDir, project }) => [workingDir, project])),
  }
}

/** A known site's project, as far as that can be told without its files. */
export function projectOf({ dir, context, record }: SiteEntry, index: ContainerIndex | undefined): string | undefined {
  const started = context?.type === 'remote' || record?.project ? undefined : index?.projectByFolder.get(dir)
  const setName = context?.['compose-project-name']
  return projectName({ dir, record: record ?? blankRecord(dir), setName, modelName: started })
}

/** Today's project first, then those that the site had before. */
export function projectsOf(site: SiteEntry, index: ContainerIndex): string[] {
  const claimed = site.record ? claimsOf(site.record).map(({ name }) => name) : []
  return unique([projectOf(site, index) ?? [], claimed].flat())
}

/** Two checkouts can have one project name; the containers say which of them they came from. */
export function containersOf(site: SiteEntry, project: string | undefined, index: ContainerIndex): Container[] {
  const { dir, context, record } = site
  const named = (context?.type === 'remote' || project === undefined ? [] : index.byProject.get(project)) ?? []
  const origins = originsOf({ dir, formerDirs: record?.formerDirs }, named)
  // Compose gives the folder of the first Compose file, which may lie below the checkout.
  const isOwn = (folder: string): boolean =>
    origins[folder] === 'ours' || origins[folder] === 'moved' || (origins[folder] === 'gone' && isWithin(dir, folder))
  return named.filter(({ workingDir }) => !workingDir || isOwn(workingDir))
}
