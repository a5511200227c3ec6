import type { Container } from '../../docker/containers.js'
import { isWithin } from '../../lib/files.js'
import { hostPath } from '../data/mounting.js'
import type { SiteFacts } from '../facts.js'

/**
 * The place that the checkout has left, if this container mounts files there. While it runs, it still has the files
 * that moved. At its next start, Docker would give it new, empty folders.
 */
export function formerDirMountedBy({ workingDir = '', mounts }: Container, facts: SiteFacts): string | undefined {
  if (facts.live.origins[workingDir] !== 'moved') return undefined
  return facts.stored.record.formerDirs?.find((dir) =>
    mounts.some(({ type, source }) => type === 'bind' && isWithin(dir, hostPath(source))),
  )
}
