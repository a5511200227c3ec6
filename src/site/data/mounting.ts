import { resolve } from 'node:path'
import { type Model, type Mount, mountedVolumeKeys, mountSources } from '../../compose/model.js'
import type { DataSource } from '../../docker/archive.js'
import type { Container } from '../../docker/containers.js'
import { isWithin } from '../../lib/files.js'
import type { DataStore } from './stores.js'

/** Whether a container has this store mounted. `dir` is the checkout. */
export function mountsStore({ mounts }: Container, store: DataStore, dir: string, { writable = false } = {}): boolean {
  return mounts.some((mount) => !(writable && mount.read_only) && reaches(mount, store, dir))
}

/** The model's services that mount this store. */
export function servicesMounting(model: Model | undefined, store: DataStore, dir: string): string[] {
  return Object.entries(model?.services ?? {}).flatMap(([name, { volumes = [] }]) => {
    const mounts = volumes.map((mount) =>
      mount.type === 'volume' ? { ...mount, source: model?.volumes?.[mount.source ?? '']?.name } : mount,
    )
    return store.mount?.service === name || mounts.some((mount) => reaches(mount, store, dir)) ? [name] : []
  })
}

/** Whether any of the model's services mounts it. */
export function isMountedBy(model: Model, { kind, name, source }: DataStore, dir: string): boolean {
  if (kind !== 'folder') return mountedVolumeKeys(model).includes(name)
  return Object.values(model.services).some((service) =>
    mountSources(service, 'bind').some((path) => resolve(path) === resolve(dir, source)),
  )
}

/** Where Docker finds the store's files. */
export function sourceOf({ kind, source }: Pick<DataStore, 'kind' | 'source'>, dir: string): DataSource {
  return kind === 'folder' ? { folder: resolve(dir, source) } : { volume: source }
}

/** Docker Desktop puts a prefix before a host's path. */
export function hostPath(source: string): string {
  return source.replace(/^\/host_mnt(?=\/)/, '')
}

function reaches({ type, source }: Mount, store: DataStore, dir: string): boolean {
  if (store.kind !== 'folder') return type === 'volume' && source === store.source
  if (type !== 'bind' || !source) return false
  const [mounted, folder] = [resolve(hostPath(source)), resolve(dir, store.source)]
  // An app that mounts the whole checkout writes to its uploads, but not to a database's folder.
  return isWithin(folder, mounted) || (!store.database && isWithin(mounted, folder) && isWithin(dir, mounted))
}
