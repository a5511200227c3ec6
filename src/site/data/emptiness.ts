import type { Engine } from '../../docker/engine.js'
import type { Site } from '../site.js'
import type { DataStore } from './stores.js'

/** Whether any of these stores holds a file. It looks into volumes, and stops at the first that does. */
export async function hasData({ site, engine }: { site: Site; engine: Engine }, stores: DataStore[]): Promise<boolean> {
  if (stores.some(({ kind, state }) => kind === 'folder' || state === 'elsewhere')) return true
  for (const { source } of stores.toSorted((a, b) => Number(b.database) - Number(a.database))) {
    const { isVolumeEmpty } = await import('../../docker/archive.js')
    if (!(await isVolumeEmpty(engine, site.checkout, source))) return true
  }
  return false
}
