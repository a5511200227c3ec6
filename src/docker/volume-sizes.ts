import type { Target } from './cli.js'
import { withEngine } from './engine.js'

interface DiskUse {
  Volumes?: { Name: string; UsageData?: { Size: number } | null }[] | null
}

/**
 * Bytes by volume name, or nothing if the daemon cannot tell in time. It can only measure all of its volumes at once,
 * which may take minutes, so this has a connection of its own to drop.
 */
export async function volumeSizes(target: Target, milliseconds: number): Promise<Map<string, number>> {
  const signal = AbortSignal.any([AbortSignal.timeout(milliseconds), ...(target.signal ? [target.signal] : [])])
  const { Volumes } = await withEngine({ dir: target.dir, env: target.env, signal }, (engine) =>
    engine.get<DiskUse>('/system/df?type=volume'),
  ).catch((): DiskUse => ({}))
  target.signal?.throwIfAborted()
  // A driver that cannot measure gives -1.
  return new Map(Volumes?.flatMap(({ Name, UsageData: use }) => (use && use.Size >= 0 ? [[Name, use.Size]] : [])))
}
