import { join } from 'node:path'
import type { Target } from '../../docker/cli.js'
import { isAnonymous } from '../../docker/resources.js'
import { volumeSizes } from '../../docker/volume-sizes.js'
import { walk } from '../../lib/file-tree.js'
import { isWithin } from '../../lib/files.js'
import type { Step } from '../steps/step.js'
import type { Kept } from './choose.js'
import type { Inventory } from './inventory.js'

/** A size is only a help in deciding, so nobody waits long for one. */
const MEASURE_MS = 1500

/** What a teardown removes and keeps, under the names that the user knows. */
export interface TeardownList {
  /** `bytes` is absent when it could not be measured in time. */
  data: { kind: 'volume' | 'folder'; name: string; bytes: number | undefined }[]
  files: string[]
  containers: string[]
  /** A snapshot comes first. */
  isSaved: boolean
  kept: Kept[]
}

interface Planned {
  inventory: Inventory
  steps: Step[]
  kept: Kept[]
  removedStores: string[]
}

export async function listTeardown(
  target: Target,
  { inventory, steps, kept, removedStores }: Planned,
): Promise<TeardownList> {
  const volumes = steps.flatMap((step) => (step.kind === 'remove-volume' ? [step.volume] : []))
  const folders = Object.entries(inventory.folderContents).filter(([folder]) => removedStores.includes(folder))
  const deadline = performance.now() + MEASURE_MS
  const folderData = folders.map(([name]) => ({
    kind: 'folder' as const,
    name,
    bytes: folderSize(join(target.dir, name), deadline),
  }))
  const sizes = volumes.length > 0 ? await volumeSizes(target, MEASURE_MS) : undefined
  const volumeData = volumes.map((volume) => ({
    kind: 'volume' as const,
    name: volumeLabel(inventory, volume),
    bytes: sizes?.get(volume),
  }))
  const isData = (path: string): boolean => folders.some(([, paths]) => paths.some((each) => isWithin(each, path)))
  return {
    data: [...volumeData, ...folderData].sort((a, b) => (b.bytes ?? Number.MAX_VALUE) - (a.bytes ?? Number.MAX_VALUE)),
    files: steps.flatMap((step) => (step.kind === 'remove-file' && !isData(step.path) ? [step.path] : [])),
    isSaved: steps.some(({ kind }) => kind === 'snapshot'),
    containers: steps.flatMap((step) => (step.kind === 'down' ? step.containers.map(({ name }) => name) : [])),
    kept: kept.map((each) =>
      each.kind === 'volume' ? { ...each, target: volumeLabel(inventory, each.target) } : each,
    ),
  }
}

/** An anonymous volume is known as SERVICE:PATH. One over a dependency folder is no store, so its container tells. */
function volumeLabel({ survey, live }: Inventory, volume: string): string {
  if (!isAnonymous(volume)) return volume
  const mounted = live.containers.flatMap(({ service, mounts }) =>
    mounts.filter(({ source }) => source === volume).map(({ target }) => `${service}:${target}`),
  )
  return survey.stores.find(({ source }) => source === volume)?.name ?? mounted[0] ?? volume
}

function folderSize(folder: string, deadline: number): number | undefined {
  let bytes = 0
  try {
    for (const { stats } of walk(folder)) {
      if (performance.now() > deadline) return undefined
      if (stats.isFile()) bytes += stats.size
    }
    return bytes
  } catch {
    // A database's folder is often closed to this user, and its files come and go.
    return undefined
  }
}
