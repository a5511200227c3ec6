import { basename } from 'node:path'
import type { Engine } from '../../docker/engine.js'
import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { type DockerState, projectHasObjects } from '../../reconcile/observe/docker-state.js'
import type { Observation } from '../../reconcile/observe/observe.js'
import type { Checkout } from '../../state/checkout.js'
import { isLocked } from '../../state/files.js'
import type { CheckoutRecord } from '../../state/record.js'
import { rivalClaims, type Standing } from './folders.js'

export interface Tenancy {
  project: string
  record: CheckoutRecord
  docker: DockerState
  origins: Record<string, Standing>
}

/** Throws when going on could cost data. Returns what the user should know all the same. */
export async function checkGuards(
  checkout: Checkout,
  engine: Engine,
  observation: Observation,
  { newSecrets = false },
): Promise<string[]> {
  const { project } = observation.scope
  const settled = project !== undefined && !observation.provisional
  if (settled) await checkOwnership(checkout, engine, { ...observation, project })
  if (!newSecrets) checkSecretsSurvive(observation)
  return [
    ...(observation.recordDamaged ? ["This checkout's record is damaged, so init and the builds run again."] : []),
    ...(observation.movedFrom ? [`This checkout has moved from ${observation.movedFrom}.`] : []),
    ...(settled ? renameWarning(project, observation) : []),
  ]
}

/** Compose takes two folders of the same name for one project, and would let either replace or wipe the other. */
export async function checkOwnership(checkout: Checkout, engine: Engine, tenancy: Tenancy): Promise<void> {
  checkLinkName(checkout, tenancy)
  const owner = await otherOwner(checkout, engine, tenancy)
  if (owner === undefined) return
  throw new SitectlError(`The Compose project "${tenancy.project}" belongs to another checkout: ${owner}`, {
    code: 'ProjectNameTaken',
    advice: [
      `Give this checkout a name of its own: add COMPOSE_PROJECT_NAME=${tenancy.project}-2 to .env`,
      'Or, if the other site and its data are no longer needed, run sitectl compose clean in that folder.',
    ],
  })
}

async function otherOwner({ dir }: Checkout, engine: Engine, tenancy: Tenancy): Promise<string | undefined> {
  const { project, record, docker, origins } = tenancy
  // Containers say where they came from; records speak only for what is left without them.
  if (Object.keys(origins).length > 0) return Object.keys(origins).find((folder) => origins[folder] === 'foreign')
  const rivals = rivalClaims(dir, project)
  // A project with nothing in it is free, unless another checkout is starting it right now.
  if (!projectHasObjects(project, docker)) return rivals.find((rival) => isLocked(rival.dir))?.dir
  if (rivals.length === 0) return undefined
  const { id } = await engine.info()
  const rank = ({ project: claim }: CheckoutRecord): number =>
    claim?.name !== project ? -1 : claim.daemon === id ? claim.claimedAt : 0
  const [holder] = [record, ...rivals].sort((a, b) => rank(b) - rank(a))
  return holder === record ? undefined : holder?.dir
}

/** Plain Compose, run through a symlink, names the project after the link. */
function checkLinkName({ dir, typedDir }: Checkout, { project, docker }: Tenancy): void {
  const linked = projectNameOf(typedDir)
  const hasVolumes = (name: string): boolean => docker.volumes.some((volume) => volume.project === name)
  if (project !== projectNameOf(dir) || !hasVolumes(linked) || hasVolumes(project)) return
  throw new SitectlError(
    `This checkout's project is "${project}", after its real folder, but the data is in "${linked}", named after the symlink ${typedDir}.`,
    {
      code: 'ProjectNamedAfterLink',
      advice: [
        `To keep that data, add COMPOSE_PROJECT_NAME=${linked} to .env`,
        `To start afresh, run the command from the real folder: ${commandText(['cd', dir])}`,
      ],
    },
  )
}

/** The name that Compose gives a project in this folder, unless told another. */
export function projectNameOf(dir: string): string {
  return basename(dir)
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '')
}

function checkSecretsSurvive({ artifacts, record, initVolumes, docker }: Observation): void {
  const lost = artifacts
    .filter(({ path, value_from, fault }) => fault && value_from === 'RandomSecret' && record.secrets.includes(path))
    .map(({ path }) => path)
  // Only the record knows the volumes of other profiles, or any at all until a lost env file is back.
  const recorded = record.project?.initVolumes ?? []
  const names = unique([...initVolumes.map(({ name }) => name), ...recorded])
  const surviving = names.filter((name) => docker.volumes.some((volume) => volume.name === name))
  if (lost.length === 0 || surviving.length === 0) return
  throw new SitectlError(
    `The generated secret ${lost.join(', ')} is gone, but data that was set up with it survives.`,
    {
      code: 'SecretLost',
      details: surviving.map((name) => `volume ${name}`),
      advice: [
        `Restore ${lost.join(', ')} from a backup.`,
        'Or keep the data and generate a new value, which you then set in the service: sitectl compose reconcile --new-secrets',
        'Or delete the data and start afresh: sitectl compose reconcile --reset-init',
      ],
    },
  )
}

function renameWarning(project: string, { record, docker }: Observation): string[] {
  const former = record.project?.name
  if (former === undefined || former === project) return []
  const volumes = docker.volumes.filter((volume) => volume.project === former).map(({ name }) => name)
  if (volumes.length === 0) return []
  return [
    `The project's name changed from "${former}" to "${project}". The earlier data is not gone: it is in ${volumes.join(', ')}. To return to it, set COMPOSE_PROJECT_NAME=${former}.`,
  ]
}
