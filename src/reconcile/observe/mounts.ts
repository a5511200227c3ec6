import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import { backingFiles, hostMounts, type Model } from '../../compose/model.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'

/** A file or folder of the host that a service mounts. */
export interface MountState {
  service: string
  path: string
  /** SERVICE:PATH */
  key: string
  /** A secret or a config, whose content counts. Of any other mount, only which file it is. */
  byContent: boolean
  type: 'file' | 'folder' | 'missing'
  /** Starts with the type, and changes when a container that holds it would be out of date. */
  stamp: string
  bornAt: number
  /** No earlier than when it took this place, or got this content. */
  changedAt: number
}

/** These are the kernel's, and have no lasting identity. */
const VIRTUAL = /^\/(proc|sys|dev)(\/|$)/

export function observeMounts(model: Model, oneShots: string[]): MountState[] {
  const known = new Map<string, ReturnType<typeof examine>>()
  return Object.entries(model.services).flatMap(([service, config]) => {
    if (oneShots.includes(service)) return []
    const contentFiles = [...backingFiles(model, config, 'secrets'), ...backingFiles(model, config, 'configs')]
    return hostMounts(model, config)
      .filter(({ path }) => !VIRTUAL.test(path))
      .map(({ path }) => {
        const byContent = contentFiles.includes(path)
        const state = known.get(`${byContent} ${path}`) ?? examine(path, byContent)
        known.set(`${byContent} ${path}`, state)
        return { service, path, key: `${service}:${path}`, byContent, ...state }
      })
  })
}

function examine(path: string, byContent: boolean): Pick<MountState, 'type' | 'stamp' | 'bornAt' | 'changedAt'> {
  try {
    const stats = statSync(path)
    const { ino, birthtimeMs, ctimeMs, mtimeMs } = stats
    const type = stats.isDirectory() ? 'folder' : 'file'
    if (!byContent || type === 'folder')
      return { type, stamp: `${type} ${ino} ${birthtimeMs}`, bornAt: birthtimeMs, changedAt: ctimeMs }
    // A file that was moved into place keeps its old time, but changes its folder. A chmod changes neither.
    const changedAt = Math.min(ctimeMs, Math.max(mtimeMs, statSync(dirname(path)).mtimeMs))
    return { type, stamp: `file ${digest([path, fileDigest(path) ?? mtimeMs])}`, bornAt: birthtimeMs, changedAt }
  } catch {
    // What this user may not look at is the same each time, too.
    return { type: 'missing', stamp: 'missing', bornAt: 0, changedAt: Number.POSITIVE_INFINITY }
  }
}
