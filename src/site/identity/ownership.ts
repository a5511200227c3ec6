import { folderName } from '../../compose/project.js'
import type { Volume } from '../../docker/resources.js'
import { SitectlError } from '../../lib/errors.js'
import { commandText } from '../../lib/text.js'
import { type Checkout, isManaged } from '../../state/checkout.js'
import { type CheckoutRecord, type Claim, claimsOf, isOnDaemon } from '../../state/record.js'
import type { LiveState } from '../facts.js'
import type { Neighbour } from './neighbours.js'

export interface OwnershipFacts {
  name: string
  record: CheckoutRecord
  neighbours: Neighbour[]
  daemon: { id: string; root: string }
  live: Pick<LiveState, 'containers' | 'volumes' | 'origins'>
}

/** The other checkout that a project belongs to. It is known by its record, or only by its containers. */
export type Owner = { neighbour: Neighbour } | { folder: string }

/** Compose takes two folders of the same name for one project, and would let either replace or wipe the other. */
export function otherOwner(facts: OwnershipFacts): Owner | undefined {
  const { record, neighbours, daemon, live } = facts
  const claims = rankedClaims(facts)
  const ownerOf = (neighbour: Neighbour | undefined): Owner | undefined => neighbour && { neighbour }
  // Plain Compose in another clone can replace every container, but that does not make the data that clone's.
  const proven = claims.find(({ claim }) => holdsItsVolumes(claim, facts))
  if (proven) return ownerOf(proven.neighbour)

  const [latest] = claims
  const stoodHere = neighbours.some((each) => [each.record.dir, ...(each.record.formerDirs ?? [])].includes(record.dir))
  const startedHere = Object.values(live.origins).includes('ours')
  const isLatest = latest !== undefined && !latest.neighbour
  const foreign = Object.keys(live.origins).find((folder) => live.origins[folder] === 'foreign')
  if (foreign) return startedHere && isLatest ? undefined : { folder: foreign }
  if (startedHere && !stoodHere) return undefined

  const containers = live.containers.filter(({ role }) => role !== 'other')
  const hasData =
    live.volumes.some(({ project }) => project === facts.name) || containers.some(({ volumes }) => volumes.length > 0)
  // A project with nothing in it is free, unless another checkout is starting it right now.
  if (!hasData && containers.length === 0) return ownerOf(claims.find(({ neighbour }) => neighbour?.busy)?.neighbour)
  if (!latest?.neighbour) return undefined
  return latest.neighbour.location || (hasData && isOnDaemon(latest.claim, daemon))
    ? ownerOf(latest.neighbour)
    : undefined
}

export function ownerError(
  checkout: Checkout,
  { name, live, record: own }: OwnershipFacts,
  owner: Owner,
): SitectlError {
  const { dir, env } = checkout
  const mixed = Object.values(live.origins).includes('ours')
  const mayMove = 'folder' in owner ? !mixed : owner.neighbour.location !== undefined
  const earlier = claimsOf(own).find((claim) => claim.name !== name && !claim.cleaned)?.name
  const goal = earlier ? `Return to this checkout's own project, "${earlier}"` : 'Give this checkout a name of its own'
  const ownName = env.COMPOSE_PROJECT_NAME
    ? `${goal}: change COMPOSE_PROJECT_NAME in the shell, or in the context.`
    : mayMove && !earlier && isManaged(checkout)
      ? `${goal}: sitectl up`
      : `${goal}: add COMPOSE_PROJECT_NAME=${earlier ?? `${name}-2`} to .env`
  const refusal = (whose: string, ...advice: string[]): SitectlError =>
    new SitectlError(`The Compose project "${name}" belongs to ${whose}`, {
      code: 'ProjectNameTaken',
      advice: [ownName, ...advice],
    })
  if ('folder' in owner) {
    const down = `${commandText(['cd', owner.folder])} && docker compose -p ${name} down`
    return refusal(
      `another checkout: ${owner.folder}`,
      ...(mixed ? [`Or remove the containers of both, and keep the volumes: ${down}`] : []),
    )
  }
  const { record, location } = owner.neighbour
  if (location) {
    const setName = record.project?.name === name ? '' : `COMPOSE_PROJECT_NAME=${name} `
    const clean = `${commandText(['cd', location])} && ${setName}sitectl compose clean`
    return refusal(`another checkout: ${location}`, `Or, if that site and its data are no longer needed: ${clean}`)
  }
  return refusal(
    record.dir === dir
      ? `another folder that stood at ${dir} before`
      : `a checkout that is no longer there: ${record.dir}`,
    'Or, if this is the same site, take over its data: sitectl up --adopt',
    `Or delete its containers and data: sitectl compose -p ${name} down -v`,
  )
}

/** Plain Compose, run through a symlink, names the project after the link. */
export function linkNameError({ dir, typedDir }: Checkout, { name, live }: OwnershipFacts): SitectlError | undefined {
  const linked = folderName(typedDir)
  const hasVolumes = (project: string): boolean => live.volumes.some((volume) => volume.project === project)
  if (name !== folderName(dir) || !hasVolumes(linked) || hasVolumes(name)) return undefined
  return new SitectlError(
    `This checkout's project is "${name}", after its real folder, but the data is in "${linked}", named after the symlink ${typedDir}.`,
    {
      code: 'ProjectNamedAfterLink',
      advice: [
        `To keep that data, add COMPOSE_PROJECT_NAME=${linked} to .env`,
        `To start afresh, run the command from the real folder: ${commandText(['cd', dir])}`,
      ],
    },
  )
}

/** The latest on this daemon comes first. A claim without a neighbour is this checkout's. */
function rankedClaims({ name, record, neighbours, daemon }: OwnershipFacts): { claim: Claim; neighbour?: Neighbour }[] {
  const rank = (claim: Claim): number => (isOnDaemon(claim, daemon) ? claim.claimedAt : 0)
  return [
    ...claimsOf(record).map((claim) => ({ claim })),
    ...neighbours.flatMap((neighbour) => claimsOf(neighbour.record).map((claim) => ({ claim, neighbour }))),
  ]
    .filter(({ claim }) => claim.name === name)
    .sort((a, b) => rank(b.claim) - rank(a.claim))
}

/** Whether one of the project's volumes is the very one that the claim saw, and not a later one of the same name. */
function holdsItsVolumes(claim: Claim, { name, daemon, live }: OwnershipFacts): boolean {
  const seen = new Map(claim.stores?.map(({ source, createdAt }) => [source, createdAt]))
  const isSeen = (volume: Volume): boolean =>
    volume.createdAt !== undefined && seen.get(volume.name) === volume.createdAt
  return isOnDaemon(claim, daemon) && live.volumes.some((volume) => volume.project === name && isSeen(volume))
}
