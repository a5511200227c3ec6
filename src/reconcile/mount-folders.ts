import { mkdirSync } from 'node:fs'
import { composeAbilities } from '../compose/abilities.js'
import type { Service } from '../compose/model.js'
import { isLocalDaemon } from '../docker/machine.js'
import { shortPath } from '../lib/files.js'
import { ifAllowed } from '../lib/if-allowed.js'
import { groupBy, unique } from '../lib/lists.js'
import { type MissingMount, mayBeWrittenFirst, missingMounts } from '../site/mounts/missing.js'
import { certaintyOf, startsPlainly } from './blockers/certainty.js'
import { isLeftToInit } from './blockers/missing.js'
import type { Observation } from './observe/observe.js'
import type { Step } from './steps/step.js'

/** Makes the folders that Docker would make as root where a mount's source is missing, so that they are the user's. */
export async function makeMountFolders(observation: Observation): Promise<void> {
  const { identity, wanted } = observation
  // The definition's own commands may be about to write a file there.
  if (!startsPlainly(wanted.definition.docker_compose_up)) return
  const absent = missingAtStart(observation).filter(({ hasFolder }) => !hasFolder)
  if (absent.length === 0) return
  const [isLocal, { createsSource }] = await Promise.all([
    isLocalDaemon(identity.project),
    composeAbilities(identity.project),
  ])
  const leftToDocker = absent.filter(
    ({ service, bind, isFile }) =>
      !bind ||
      !createsSource(bind) ||
      (!isFile && !bind.read_only && writesOnlyOwnFolders(wanted.model?.services[service])),
  )
  for (const { path } of isLocal ? absent : []) {
    // Where the user may not make it, Docker still can.
    if (!leftToDocker.some((each) => each.path === path)) ifAllowed(() => mkdirSync(path, { recursive: true }))
  }
}

/** The mounted files in whose place the services will find an empty folder once these steps have run. */
export async function missingFilesAtStart(
  observation: Observation,
  steps: Step[],
): Promise<{ path: string; services: string[] }[]> {
  const { project } = observation.identity
  const { startsAsIs } = certaintyOf(observation, steps)
  // A folder that is there already stays in the way, whatever a command may write.
  const files = missingAtStart(observation).filter(({ isFile, hasFolder }) => isFile && (startsAsIs || hasFolder))
  if (files.length === 0 || !(await isLocalDaemon(project))) return []
  return [...groupBy(files, ({ path }) => path)].map(([path, mounts]) => ({
    path: shortPath(project.dir, path),
    services: unique(mounts.map(({ service }) => service)),
  }))
}

function missingAtStart({ identity, wanted: { model }, live }: Observation): MissingMount[] {
  if (!model) return []
  const missing = missingMounts(identity.project.dir, model)
  const coming = missing.filter(
    (mount) => isLeftToInit(live.artifacts, mount.path) || (!mount.hasFolder && mayBeWrittenFirst(model, mount)),
  )
  return missing.filter(({ path }) => !coming.some((each) => each.path === path))
}

/** Without this capability, a container's root cannot write to a folder of the user's. */
function writesOnlyOwnFolders({ cap_drop = [], cap_add = [] }: Service = {}): boolean {
  const overridesModes = (capability: string): boolean => /^(ALL|(CAP_)?DAC_OVERRIDE)$/i.test(capability)
  return cap_drop.some(overridesModes) && !cap_add.some(overridesModes)
}
