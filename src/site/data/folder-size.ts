import { walk } from '../../lib/file-tree.js'

/** The bytes in a data folder, if they can be counted before the deadline. */
export function folderSize(folder: string, deadline = Number.POSITIVE_INFINITY): number | undefined {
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
