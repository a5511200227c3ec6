import { isAnonymous, type Volume } from '../../docker/resources.js'
import { SitectlError } from '../../lib/errors.js'
import type { ArtifactFiles } from '../../site/artifacts/removal.js'
import { guardedData, isResettable } from '../../site/data/credentials.js'
import { usersOf } from '../../site/data/sharing.js'
import type { DataStore } from '../../site/data/stores.js'
import type { Cause } from '../causes.js'
import { type Inventory, volumeRolesUnknown } from './inventory.js'

/** `clean` takes all of the site's data; `reset` only what init sets up. */
export type TeardownMode = 'clean' | 'reset'

export type KeepReason =
  | {
      kind:
        | 'external'
        | 'maybe-external'
        | 'not-created-here'
        | 'unused'
        | 'not-init'
        | 'other-daemon'
        | 'undeclared-folder'
        | 'outside'
    }
  | { kind: 'tracked' | 'edited' | 'misplaced' }
  | { kind: 'other-project'; project: string }
  | { kind: 'other-site'; dir: string }
  | { kind: 'other-container'; container: string }
  | { kind: 'opens-data'; store: Pick<DataStore, 'kind' | 'name' | 'source' | 'state'> }

/** Something that a teardown leaves in place, and why. */
export interface Kept {
  kind: 'volume' | 'folder' | 'file'
  target: string
  reason: KeepReason
}

export interface Removals {
  volumes: { name: string; of: Extract<Cause, { kind: 'removal' }>['of'] }[]
  folders: string[]
  artifacts: ArtifactFiles[]
  kept: Kept[]
  /** Paths that survive although they may lie inside a folder that goes. */
  spared: string[]
}

const NOT_INIT: KeepReason = { kind: 'not-init' }

/** Decides what goes and what stays. Whatever is in doubt stays. */
export function chooseRemovals(inventory: Inventory, mode: TeardownMode): Removals {
  const { stores } = inventory.survey
  const storeOf = (name: string): DataStore | undefined =>
    stores.find(({ source, state }) => source === name && state === 'present')
  const judged = volumesAtStake(inventory).map((volume) => {
    const store = storeOf(volume.name)
    const outlivesReset = mode === 'reset' && (store ? !isResettable(store, inventory.name) : !isAnonymous(volume.name))
    return {
      name: volume.name,
      store,
      reason: reasonToKeepVolume(inventory, volume, store) ?? (outlivesReset ? NOT_INIT : undefined),
    }
  })
  const going = judged.filter(({ reason }) => !reason)
  checkUnused(
    inventory,
    going.map(({ name }) => name),
  )
  const folders = stores
    .filter(({ kind, state }) => kind === 'folder' && state === 'present')
    .map((store) => ({ name: store.source, reason: reasonToKeepFolder(inventory, store) }))

  const removed = new Set([...going, ...folders.filter(({ reason }) => !reason)].map(({ name }) => name))
  const survivors = guardedData(stores).filter(({ source, state }) => state === 'elsewhere' || !removed.has(source))
  const survivor = survivors[0] ?? unresolvedExternal(inventory)
  const files = inventory.artifacts.map((each) => ({ files: each, reason: reasonToKeepFile(each, survivor) }))
  const artifacts = files.filter(({ reason }) => !reason).map((each) => each.files)
  const keptOf = (kind: Kept['kind'], items: { name: string; reason?: KeepReason }[]): Kept[] =>
    items.flatMap(({ name, reason }) => (reason ? [{ kind, target: name, reason }] : []))
  const keptPaths = [
    ...keptOf('folder', folders),
    ...keptOf(
      'file',
      files.map((each) => ({ name: each.files.realPath, reason: each.reason })),
    ),
    ...keptOf(
      'file',
      artifacts.flatMap(({ tracked }) => tracked.map((name) => ({ name, reason: { kind: 'tracked' } as const }))),
    ),
  ]
  const elsewhere = stores.filter(({ state, external }) => state === 'elsewhere' && !external)
  return {
    volumes: going.map(({ name, store }) => ({
      name,
      of: isAnonymous(name) ? 'anonymous-volume' : store?.declared ? 'init-volume' : 'volume',
    })),
    folders: folders.filter(({ reason }) => !reason).map(({ name }) => name),
    artifacts,
    kept: [
      ...keptOf('volume', judged),
      ...keptOf(
        'volume',
        elsewhere.map(({ source }) => ({ name: source, reason: { kind: 'other-daemon' } as const })),
      ),
      ...keptPaths,
    ],
    spared: [
      ...keptPaths.map(({ target }) => target),
      ...inventory.artifacts.flatMap(({ artifact }) => artifact.copy_from ?? []),
    ],
  }
}

function volumesAtStake({ name, model, live, survey }: Inventory): Volume[] {
  const named = Object.values(model?.volumes ?? {}).map((volume) => volume.name)
  const mounted = live.containers.filter(({ role }) => role !== 'other').flatMap(({ volumes }) => volumes)
  const known = survey.stores.filter(({ state }) => state === 'present').map(({ source }) => source)
  const names = new Set([...named, ...mounted, ...known])
  return live.volumes.filter((volume) => volume.project === name || names.has(volume.name))
}

function reasonToKeepVolume(
  inventory: Inventory,
  volume: Volume,
  store: DataStore | undefined,
): KeepReason | undefined {
  const { model, outline, stored, live, survey } = inventory
  const { name, key = '' } = volume
  if (volumeRolesUnknown(inventory)) return { kind: 'maybe-external' }
  const declared = Object.values(outline?.volumes ?? {}).filter((each) => each.name === name)
  const wasExternal = outline?.volumes?.[key]?.external || stored.record.project?.externalVolumes.includes(name)
  if (declared.some(({ external }) => external) || (!model && wasExternal) || store?.external)
    return { kind: 'external' }
  // A site that cannot be found may only have moved, or be on a disk that is unplugged.
  const [site] = usersOf({ kind: 'volume', source: name }, { ...survey, name: inventory.name, record: stored.record })
  if (site) return { kind: 'other-site', dir: site.location ?? site.record.dir }
  const project = volume.project ?? store?.project
  if (project !== undefined && project !== inventory.name) return { kind: 'other-project', project }
  // A container that Compose did not start is the user's to remove, which checkUnused asks for.
  const user = live.otherContainers.find(
    (each) => each.volumes.includes(name) && (each.project !== undefined || isAnonymous(name)),
  )
  if (user) return { kind: 'other-container', container: user.name }
  if (declared.length > 0 || isAnonymous(name)) return undefined
  if (volume.project === undefined) return { kind: 'not-created-here' }
  const mayBeDeclared = !model && (!outline || outline.volumes?.[key])
  return mayBeDeclared ? undefined : { kind: 'unused' }
}

function reasonToKeepFolder(
  { name, stored, survey, folderContents }: Inventory,
  store: DataStore,
): KeepReason | undefined {
  if (!store.declared) return { kind: 'undeclared-folder' }
  const [site] = usersOf(store, { ...survey, name, record: stored.record }).flatMap(({ location }) => location ?? [])
  if (site) return { kind: 'other-site', dir: site }
  return folderContents[store.source]?.length ? undefined : { kind: 'outside' }
}

/** An external init volume whose name hangs on a variable that is gone cannot be looked for. */
function unresolvedExternal({ survey }: Inventory): DataStore | undefined {
  return survey.stores.find(({ declared, external, source }) => declared && external && source.includes('$'))
}

function reasonToKeepFile(files: ArtifactFiles, survivor: DataStore | undefined): KeepReason | undefined {
  if (files.tracked.includes(files.realPath)) return { kind: 'tracked' }
  if (files.edited) return { kind: 'edited' }
  if (files.misplaced) return { kind: 'misplaced' }
  return survivor && files.opensData ? { kind: 'opens-data', store: survivor } : undefined
}

function checkUnused({ live }: Inventory, names: string[]): void {
  const going = new Set(names)
  const uses = live.otherContainers.flatMap(({ name, volumes }) =>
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
