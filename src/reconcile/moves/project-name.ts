import { folderName } from '../../compose/project.js'
import { freeName } from '../../lib/free-name.js'
import { historyOf, isLinkedWorktree } from '../../lib/git.js'
import { type SiteFacts, withDockerState } from '../../site/facts.js'
import { type Owner, otherOwner } from '../../site/identity/ownership.js'
import type { Site } from '../../site/site.js'
import { existsElsewhere } from '../../state/anchor.js'
import { FROM_FOLDER } from '../../state/own-values.js'
import { claimsOf } from '../../state/record.js'
import type { Surveyed } from '../observe/observe.js'
import type { Move } from './move.js'
import type { Others } from './others.js'

/** Where this gives no name although the project is another's, the guards refuse. */
export async function moveProjectName(
  { checkout }: Site,
  observation: Surveyed,
  others: Others,
  copyOf: string | undefined,
): Promise<Move | undefined> {
  const { identity, stored, survey } = observation
  const { name, project, applied } = identity
  const { record } = stored
  const containers = others.containers.filter((each) => each.project === name)
  const { live } = withDockerState(observation, { ...observation.live, containers, volumes: others.volumes })
  if (name === undefined || checkout.env.COMPOSE_PROJECT_NAME) return undefined
  const source = others.sites.find((each) => each.record.dir === copyOf && each.record.project?.name === name)
  const owner = source ? { neighbour: { ...source, busy: true } } : otherOwner({ ...survey, name, record, live })
  if (!owner || !(await isCertainlyAnother(owner, { identity, stored, live }))) return undefined
  const declared = applied?.declaredName ?? name
  // A site that has run before, and is then given a name that is taken, would seem to have lost its data.
  if (project.name === declared && record.project && !record.project.cleaned && record.project.name !== name)
    return undefined

  const folder = folderName(project.dir)
  const base =
    folder === '' || declared.includes(folder)
      ? declared
      : folder.startsWith(declared)
        ? folder
        : `${declared}-${folder}`
  const taken = [
    declared,
    name,
    ...[...others.containers, ...others.networks, ...live.volumes].map((each) => each.project),
    ...others.sites.flatMap((each) => claimsOf(each.record).map((claim) => claim.name)),
    ...others.sites.flatMap((each) => Object.values(each.record.own?.names ?? {})),
  ]
  const to = freeName(base, (each) => taken.includes(each))
  const isFolderName = applied?.isFolderName ?? (!project.name && name === folder)
  const keys = [declared, ...(isFolderName ? [FROM_FOLDER] : [])]
  return { kind: 'names', from: name, to, keys, folder: 'folder' in owner ? owner.folder : owner.neighbour.location }
}

/** False where the data may be this checkout's own, which only the user can tell. */
async function isCertainlyAnother(owner: Owner, { identity, live }: SiteFacts): Promise<boolean> {
  if ('folder' in owner) return !Object.values(live.origins).includes('ours')
  const { record, location } = owner.neighbour
  const { dir } = identity.project
  if (location || existsElsewhere(record, dir) || isLinkedWorktree(dir)) return true
  const [ours = [], theirs = []] = [await historyOf(dir), record.history].map((history) =>
    history?.map((root) => root.replace(/:.*/s, '')),
  )
  return ours.length > 0 && theirs.length > 0 && !ours.some((commit) => theirs.includes(commit))
}
