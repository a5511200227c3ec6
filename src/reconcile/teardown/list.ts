import { join } from 'node:path'
import type { Target } from '../../docker/cli.js'
import { isAnonymous } from '../../docker/resources.js'
import { volumeSizes } from '../../docker/volume-sizes.js'
import { isWithin } from '../../lib/files.js'
import { folderSize } from '../../site/data/folder-size.js'
import type { ForgetStep, Step } from '../steps/step.js'
import type { Kept } from './choose.js'
import type { Inventory } from './inventory.js'
import type { Spared } from './spared.js'

/** A size is only a help in deciding, so nobody waits long for one. */
const MEASURE_MS = 1500

/** What a teardown removes and keeps, under the names that the user knows. */
export interface TeardownList {
  /** `bytes` is absent when it could not be measured in time. */
  data: { kind: 'volume' | 'folder'; name: string; bytes: number | undefined }[]
  files: string[]
  containers: string[]
  /** Absent for a clean, which leaves it to Compose to find them. */
  networks?: string[]
  images: { name: string; bytes: number }[]
  snapshots: { name: string; site: string; bytes: number }[]
  forgotten: ForgetStep[]
  /** A snapshot comes first. */
  isSaved: boolean
  kept: (Kept | Spared)[]
}

interface Plan {
  steps: Step[]
  kept: TeardownList['kept']
}

interface Part {
  inventory: Inventory
  removedStores: string[]
}

export async function listTeardown(target: Target, teardown: Plan & Part): Promise<TeardownList> {
  return { ...(await listTeardowns(target, [teardown], teardown)), networks: undefined }
}

/** One list for a plan that takes down several projects. */
export async function listTeardowns(target: Target, parts: Part[], { steps, kept }: Plan): Promise<TeardownList> {
  const volumes = steps.flatMap((step) => (step.kind === 'remove-volume' ? [step.volume] : []))
  const folders = parts.flatMap(({ inventory, removedStores }) =>
    Object.entries(inventory.folderContents).filter(([folder]) => removedStores.includes(folder)),
  )
  const deadline = performance.now() + MEASURE_MS
  const folderData = folders.map(([name]) => ({
    kind: 'folder' as const,
    name,
    bytes: folderSize(join(target.dir, name), deadline),
  }))
  const labelOf = (volume: string): string =>
    parts.map(({ inventory }) => volumeLabel(inventory, volume)).find((label) => label !== volume) ?? volume
  const sizes = volumes.length > 0 ? await volumeSizes(target, MEASURE_MS) : undefined
  const volumeData = volumes.map((volume) => ({
    kind: 'volume' as const,
    name: labelOf(volume),
    bytes: sizes?.get(volume),
  }))
  const isData = (path: string): boolean => folders.some(([, paths]) => paths.some((each) => isWithin(each, path)))
  const downs = steps.filter((step) => step.kind === 'down')
  return {
    data: [...volumeData, ...folderData].sort((a, b) => (b.bytes ?? Number.MAX_VALUE) - (a.bytes ?? Number.MAX_VALUE)),
    files: steps.flatMap((step) => (step.kind === 'remove-file' && !isData(step.path) ? [step.path] : [])),
    isSaved: steps.some(({ kind }) => kind === 'snapshot'),
    containers: downs.flatMap(({ containers }) => containers.map(({ name }) => name)),
    networks: downs.flatMap(({ networks = [] }) => networks.map(({ name }) => name)),
    images: steps.flatMap((step) => (step.kind === 'remove-image' ? [{ name: step.image, bytes: step.bytes }] : [])),
    snapshots: steps.filter((step) => step.kind === 'remove-snapshot'),
    forgotten: steps.filter((step) => step.kind === 'forget'),
    kept: kept.map((each) => (each.kind === 'volume' ? { ...each, target: labelOf(each.target) } : each)),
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
