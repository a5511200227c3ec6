import { dirname, join, posix } from 'node:path'
import { hostMounts, type Model, type Service } from '../../compose/model.js'
import type { Entry } from '../../lib/file-tree.js'
import { isWithin } from '../../lib/files.js'
import { isDependencyFolder } from '../data/stores.js'

/** What running the site leaves in the checkout. None of it is a change to a build. */
export interface RuntimePaths {
  /** Docker makes each of these, empty, if it is missing. */
  mountPoints: string[]
  dataFolders: string[]
}

export function mountPointsOf(model: Model): string[] {
  return Object.values(model.services).flatMap((service) => [
    ...hostMounts(model, service).map(({ path }) => path),
    ...nestedMountPoints(service),
  ])
}

/** Leaves out empty mount points. Of the folders only the empty ones stay, as a file's path tells of the others. */
export function* withoutMountPoints(entries: Iterable<Entry>, paths: RuntimePaths): Generator<Entry> {
  const mountPoints = new Set(paths.mountPoints)
  const made = [...mountPoints, ...paths.dataFolders]
  const empty = new Map<string, Entry>()
  for (const entry of entries) {
    const { path, stats } = entry
    if (stats.isDirectory()) {
      // An image's own VOLUME makes a mount point that the model does not show.
      if (isDependencyFolder(path) || made.some((each) => isWithin(path, each))) continue
      empty.set(path, entry)
    } else if (stats.size === 0 && mountPoints.has(path)) continue
    else yield entry
    if (empty.size > 0) empty.delete(dirname(path))
  }
  yield* empty.values()
}

/** A mount inside a mounted folder needs a place in that folder on the host. */
function nestedMountPoints({ volumes = [], secrets = [], configs = [], ...service }: Service): string[] {
  const { tmpfs = [], working_dir = [] } = service as { tmpfs?: string | string[]; working_dir?: string }
  const targets = [
    ...volumes.map(({ target }) => target),
    ...[tmpfs].flat().map((each) => each.replace(/:.*/, '')),
    ...secrets.map(({ source, target = source }) => posix.resolve('/run/secrets', target)),
    ...configs.map(({ source, target = source }) => target),
    working_dir,
  ].flat()
  return volumes.flatMap(({ type, source, target }) => {
    if (type !== 'bind' || !source) return []
    const folder = posix.resolve('/', target)
    const inside = targets.map((each) => posix.resolve('/', each)).filter((each) => isWithin(folder, each))
    return inside.map((each) => join(source, posix.relative(folder, each)))
  })
}
