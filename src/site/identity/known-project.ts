import { existsSync } from 'node:fs'
import { readModel } from '../../compose/load.js'
import { type ComposeProject, openProject } from '../../compose/project.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import { readJson } from '../../lib/read-json.js'
import type { Checkout } from '../../state/checkout.js'
import { recordFile } from '../../state/files.js'
import { isSameFolder } from '../../state/folder-id.js'
import type { CheckoutRecord } from '../../state/record.js'
import { holdsOwnValues } from '../own-values/marks.js'
import { mayKeepName } from './kept-name.js'

export interface KnownProject extends ComposeProject {
  containers: Container[]
}

/**
 * A short cut past the survey of a site's data, for commands that are typed all day. It answers only where the checkout
 * has the name that it last had and where this very folder started every container.
 */
export async function knownProject(checkout: Checkout): Promise<KnownProject | undefined> {
  const { dir } = checkout
  // Its schema takes longer to load than the rest of this, and whatever is odd in it leads to the full check.
  const record = readJson(recordFile({ dir })) as CheckoutRecord | undefined
  const isOdd = record ? record.version !== 1 || !isOwnRecord(record, dir) : existsSync(recordFile({ dir }))
  const named = isOdd ? undefined : await namedProject(openProject(checkout), record?.project?.name)
  if (!named) return undefined
  const { project, name } = named
  const containers = await withEngine(project, (engine) => listContainers(engine, name))
  return containers.every(({ workingDir = dir }) => workingDir === dir) ? { ...project, containers } : undefined
}

/** With an env file missing, the model can have another name than the site, so that must be the recorded one. */
async function namedProject(
  plain: ComposeProject,
  recorded: string | undefined,
): Promise<{ project: ComposeProject; name: string } | undefined> {
  if (!mayKeepName(plain.dir) && !holdsOwnValues(plain)) {
    const name = plain.name ?? (await readModel(plain)).model?.name
    return name && (plain.name || name === (recorded ?? name)) ? { project: plain, name } : undefined
  }
  if (recorded === undefined) return undefined
  const { identify } = await import('./identify.js')
  const { project, name } = (await identify(plain, { provisional: false, allProfiles: true })).identity
  return name === recorded ? { project, name } : undefined
}

function isOwnRecord(record: CheckoutRecord, dir: string): boolean {
  return record.dir === dir && typeof (record.folderId ?? '') === 'string' && isSameFolder(record, dir) !== false
}
