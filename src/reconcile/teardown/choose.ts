import { basename } from 'node:path'
import type { Volume } from '../../docker/resources.js'
import { SitectlError } from '../../lib/errors.js'
import { soundsSecret } from '../../lib/text.js'
import type { ArtifactFiles } from '../../site/artifacts/removal.js'
import { initVolumesOf } from '../observe/observe.js'
import type { Kept } from '../outcome.js'
import { type Inventory, isUncharted } from './inventory.js'

/** `clean` takes every volume of the project; `reset` only the init volumes. */
export type TeardownMode = 'clean' | 'reset'

export interface Choice {
  volumes: { name: string; cause: string }[]
  artifacts: ArtifactFiles[]
  kept: Kept[]
  /** Paths that survive although they may lie inside a folder that goes. */
  spared: string[]
}

const EXTERNAL = 'it is external'
const ANONYMOUS = /^[0-9a-f]{64}$/

/** Decides what goes and what stays. Whatever is in doubt stays. */
export function chooseRemovals(inventory: Inventory, mode: TeardownMode): Choice {
  const initNames = initVolumeNames(inventory)
  const judged = volumesAtStake(inventory, initNames).map((volume) => ({
    name: volume.name,
    reason:
      reasonToKeepVolume(inventory, volume) ??
      (mode === 'reset' && !initNames.has(volume.name) ? 'it is not an init volume' : undefined),
  }))
  const volumes = judged.filter(({ reason }) => !reason).map(({ name }) => ({ name, cause: causeFor(name, initNames) }))
  checkUnused(
    inventory,
    volumes.map(({ name }) => name),
  )

  const survivor =
    judged.find(({ name, reason }) => reason && initNames.has(name))?.name ?? unresolvedExternal(inventory)
  const files = inventory.artifacts.map((files) => ({ files, reason: reasonToKeepFile(inventory, files, survivor) }))
  const going = files.filter(({ reason }) => !reason).map(({ files }) => files)
  const keptFiles = [
    ...files.flatMap(({ files, reason }) => (reason ? [{ target: files.realPath, reason }] : [])),
    ...going.flatMap(({ tracked }) => tracked.map((target) => ({ target, reason: 'git tracks it' }))),
  ]
  return {
    volumes,
    artifacts: going,
    kept: [
      ...judged.flatMap(({ name, reason }): Kept[] => (reason ? [{ kind: 'volume', target: name, reason }] : [])),
      ...keptFiles.map((file): Kept => ({ kind: 'file', ...file })),
    ],
    spared: [
      ...keptFiles.map(({ target }) => target),
      ...inventory.artifacts.flatMap(({ artifact }) => artifact.copy_from ?? []),
    ],
  }
}

/** Whether `down -v` would take exactly the chosen volumes. Without a model, it cannot tell which are external. */
export function downMayTakeVolumes({ model }: Inventory, { kept }: Choice): boolean {
  return kept.every(({ kind, reason }) => kind === 'file' || (model && reason === EXTERNAL))
}

function causeFor(name: string, initNames: Set<string>): string {
  if (initNames.has(name)) return 'an init volume'
  return ANONYMOUS.test(name) ? 'an anonymous volume of its containers' : 'a volume of the project'
}

function initVolumeNames(inventory: Inventory): Set<string> {
  const { definition, model, rawModel, record, docker, project } = inventory
  if (isUncharted(inventory))
    return new Set(docker.volumes.filter((each) => each.project === project).map(({ name }) => name))
  const known = model ?? rawModel
  const current = known ? initVolumesOf(definition, known).map(({ name }) => name) : []
  // A volume that the model has, but no longer as an init volume, is not one.
  const named = new Set(Object.values(model?.volumes ?? {}).map(({ name }) => name))
  return new Set([...current, ...(record.project?.initVolumes ?? []).filter((name) => !named.has(name))])
}

function volumesAtStake({ project, model, docker }: Inventory, initNames: Set<string>): Volume[] {
  const named = Object.values(model?.volumes ?? {}).map(({ name }) => name)
  const mounted = docker.containers.filter(({ role }) => role !== 'other').flatMap(({ volumes }) => volumes)
  const names = new Set([...named, ...mounted, ...initNames])
  return docker.volumes.filter((volume) => volume.project === project || names.has(volume.name))
}

function reasonToKeepVolume(inventory: Inventory, { name, project, key = '' }: Volume): string | undefined {
  const { model, rawModel, record, strangers } = inventory
  if (isUncharted(inventory)) return 'it may be external, which cannot be told until the Compose file loads'
  const declared = Object.values((model ?? rawModel)?.volumes ?? {}).filter((each) => each.name === name)
  const wasExternal = rawModel?.volumes?.[key]?.external || record.project?.externalVolumes.includes(name)
  if (declared.some(({ external }) => external) || (!model && wasExternal)) return EXTERNAL
  if (project !== undefined && project !== inventory.project) return `it belongs to the project ${project}`
  if (declared.length > 0) return undefined
  if (ANONYMOUS.test(name)) {
    const user = strangers.find(({ volumes }) => volumes.includes(name))
    return user && `the container ${user.name} uses it`
  }
  if (project === undefined) return 'this project did not create it'
  const mayBeDeclared = !model && (!rawModel || rawModel.volumes?.[key])
  return mayBeDeclared ? undefined : 'the Compose file no longer uses it'
}

/** An external init volume whose name hangs on a variable that is gone cannot be looked for. */
function unresolvedExternal({ definition, rawModel }: Inventory): string | undefined {
  const volumes = rawModel ? initVolumesOf(definition, rawModel) : []
  return volumes.find(({ key, name }) => rawModel?.volumes?.[key]?.external && name.includes('$'))?.key
}

function reasonToKeepFile(
  inventory: Inventory,
  files: ArtifactFiles,
  survivor: string | undefined,
): string | undefined {
  if (files.tracked.includes(files.realPath)) return 'git tracks it'
  if (files.edited) return 'it was edited'
  if (files.misplaced) return 'it is not what the definition declares'
  if (survivor !== undefined && mayOpenData(inventory, files)) return `the volume ${survivor} survives and needs it`
  return undefined
}

/** A generated secret, or what the init commands made and the site uses as one. */
function mayOpenData({ model, rawModel }: Inventory, { artifact }: ArtifactFiles): boolean {
  if (artifact.value_from || artifact.copy_from) return artifact.value_from === 'RandomSecret'
  const secrets = Object.values((model ?? rawModel)?.secrets ?? {})
  const backsSecret = secrets.some(({ file }) => file === artifact.file || file?.startsWith(`${artifact.file}/`))
  return backsSecret || soundsSecret(artifact.path) || /\benv\b/.test(basename(artifact.path))
}

function checkUnused({ strangers }: Inventory, names: string[]): void {
  const going = new Set(names)
  const uses = strangers.flatMap(({ name, volumes }) =>
    volumes.filter((each) => going.has(each)).map((volume) => ({ name, volume })),
  )
  const [first] = uses
  if (!first) return
  throw new SitectlError(
    `The volume ${first.volume} is in use by the container ${first.name}, so nothing was removed.`,
    {
      code: 'VolumeInUse',
      details: uses.slice(1).map(({ name, volume }) => `${volume} is in use by ${name}`),
      advice: [`Remove that container first: docker rm -f ${first.name}`],
    },
  )
}
