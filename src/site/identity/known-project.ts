import { readModel } from '../../compose/load.js'
import { type ComposeProject, openProject } from '../../compose/project.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import type { Checkout } from '../../state/checkout.js'
import { readRecord } from '../../state/record.js'
import { holdsOwnValues } from '../own-values/marks.js'
import { isSameFolder } from './folders.js'
import { mayKeepName } from './kept-name.js'

export interface KnownProject extends ComposeProject {
  /** Listed only with `checkOwner`. */
  containers: Container[]
}

/**
 * A short cut past the survey of a site's data, for commands that are typed all day. It answers only where the checkout
 * has the name that Compose gives it and, with `checkOwner`, where this very folder started every container.
 */
export async function knownProject(checkout: Checkout, checkOwner: boolean): Promise<KnownProject | undefined> {
  const { dir } = checkout
  const project = openProject(checkout)
  const record = readRecord(dir)
  if (record === 'damaged' || (record && isSameFolder(record, dir) === false) || mayKeepName(dir)) return undefined
  if (holdsOwnValues(project)) return undefined
  const name = project.name ?? (await readModel(project)).model?.name
  // With an env file missing, the model can have another name than the site.
  if (!name || (!project.name && name !== (record?.project?.name ?? name))) return undefined
  const containers = checkOwner ? await withEngine(project, (engine) => listContainers(engine, name)) : []
  return containers.every(({ workingDir = dir }) => workingDir === dir) ? { ...project, containers } : undefined
}
