import { existsSync } from 'node:fs'
import { readModel } from '../../compose/load.js'
import { type ComposeProject, openProject } from '../../compose/project.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import { readJson } from '../../lib/read-json.js'
import type { Checkout } from '../../state/checkout.js'
import { recordFile } from '../../state/files.js'
import type { CheckoutRecord } from '../../state/record.js'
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
  // Its schema takes longer to load than the rest of this, and whatever is odd in it leads to the full check.
  const record = readJson(recordFile({ dir })) as CheckoutRecord | undefined
  const isOdd = record ? record.version !== 1 || !isOwnRecord(record, dir) : existsSync(recordFile({ dir }))
  if (isOdd || mayKeepName(dir) || holdsOwnValues(project)) return undefined
  const name = project.name ?? (await readModel(project)).model?.name
  // With an env file missing, the model can have another name than the site.
  if (!name || (!project.name && name !== (record?.project?.name ?? name))) return undefined
  const containers = checkOwner ? await withEngine(project, (engine) => listContainers(engine, name)) : []
  return containers.every(({ workingDir = dir }) => workingDir === dir) ? { ...project, containers } : undefined
}

function isOwnRecord(record: CheckoutRecord, dir: string): boolean {
  return record.dir === dir && typeof (record.folderId ?? '') === 'string' && isSameFolder(record, dir) !== false
}
