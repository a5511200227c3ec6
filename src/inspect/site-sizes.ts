import { existsSync } from 'node:fs'
import type { Target } from '../docker/cli.js'
import { withEngine } from '../docker/engine.js'
import { isAnonymous, listVolumes } from '../docker/resources.js'
import { volumeSizes } from '../docker/volume-sizes.js'
import { sum, uniqueBy } from '../lib/lists.js'
import { folderSize } from '../site/data/folder-size.js'
import { libraryOf } from '../site/data/library.js'
import { foldersOf, volumesOf } from '../site/identity/neighbours.js'
import { type ContainerIndex, containersOf, projectsOf } from '../site/identity/site-containers.js'
import { builtImagesOf } from '../site/images/owned.js'
import { listSnapshots } from '../snapshots/library.js'
import type { SiteEntry } from '../state/known-sites.js'
import { blankRecord, claimsOf, isOnDaemon } from '../state/record.js'

/** The daemon gives up on a read after this long anyway. */
const MEASURE_MS = 30_000

/** In bytes. `null` where it could not be measured. */
export interface SiteSize {
  data: number | null
  images: number | null
  snapshots: number
}

/** Without `index` the daemon has not answered, and only the snapshots can be measured. */
export async function measureSites(
  target: Target,
  sites: SiteEntry[],
  index: ContainerIndex | undefined,
): Promise<Map<SiteEntry | undefined, SiteSize>> {
  if (!index || sites.length === 0)
    return new Map(sites.map((site) => [site, { data: null, images: null, snapshots: snapshotBytes(site) }]))
  return withEngine(target, async (engine) => {
    const [bytes, volumes, daemon] = await Promise.all([
      volumeSizes(target, MEASURE_MS),
      listVolumes(engine),
      engine.info(),
    ])
    const measure = async (entry: SiteEntry): Promise<SiteSize> => {
      const projects = projectsOf(entry, index)
      const containers = projects.flatMap((project) => containersOf(entry, project, index))
      const record = entry.record ?? blankRecord(entry.dir)
      const claims = claimsOf(record).filter((claim) => isOnDaemon(claim, daemon))
      const external = claims.flatMap(({ externalVolumes }) => externalVolumes)
      const known = [...claims.flatMap(volumesOf), ...containers.flatMap((each) => each.volumes.filter(isAnonymous))]
      const own = volumes.filter(
        ({ name, project = '' }) => !external.includes(name) && (known.includes(name) || projects.includes(project)),
      )
      const folders = record.displaced ? [] : foldersOf(record).filter((folder) => existsSync(folder))
      const parts = [...own.map(({ name }) => bytes.get(name)), ...folders.map((folder) => folderSize(folder))]
      const images = await builtImagesOf(engine, { record, projects, containers })
      return {
        data: parts.includes(undefined) ? null : sum(parts.map((part = 0) => part)),
        images: sum(uniqueBy(images, ({ id }) => id).map((image) => image.bytes)),
        snapshots: snapshotBytes(entry),
      }
    }
    return new Map(await Promise.all(sites.map(async (site) => [site, await measure(site)] as const)))
  })
}

function snapshotBytes({ record }: SiteEntry): number {
  return record ? sum(listSnapshots(libraryOf(record)).snapshots.map(({ bytes }) => bytes)) : 0
}
