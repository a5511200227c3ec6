import { dirname, join, resolve } from 'node:path'
import { isAlive } from '../docker/containers.js'
import { commandText } from '../lib/text.js'
import type { Credential } from '../site/artifacts/kind.js'
import { libraryOf } from '../site/data/library.js'
import type { SiteFacts } from '../site/facts.js'
import { listSnapshots } from '../snapshots/library.js'

/** A command for each lost file of which a snapshot or a running container still has a copy. */
export function waysToGetBack(facts: SiteFacts, lost: Credential[]): Map<string, string> {
  const ways = lost.flatMap(({ path }): [string, string][] => {
    const read = fromSnapshot(facts, path) ?? fromContainer(facts, path)
    if (!read) return []
    const write = `${commandText(read)} > ${commandText([path])}`
    const folder = dirname(path)
    const command =
      folder === '.' ? `(umask 77 && ${write})` : `${commandText(['mkdir', '-p', '-m', '700', folder])} && ${write}`
    return [[path, command]]
  })
  return new Map(ways)
}

function fromSnapshot({ stored: { record } }: SiteFacts, path: string): string[] | undefined {
  const fingerprint = record.credentials?.[path]
  for (const { folder, credentials } of listSnapshots(libraryOf(record)).snapshots) {
    const saved = credentials.find((each) => each.path === path && fingerprint && each.sha256.startsWith(fingerprint))
    if (saved) return ['cat', join(folder, saved.file)]
  }
  return undefined
}

/** A container keeps a mounted file that has been deleted. */
function fromContainer({ identity, live }: SiteFacts, path: string): string[] | undefined {
  const file = resolve(identity.project.dir, path)
  for (const { name, mounts } of live.containers.filter(isAlive)) {
    const mount = mounts.find(({ type, source }) => type === 'bind' && source === file)
    if (mount) return ['docker', 'exec', name, 'cat', mount.target]
  }
  return undefined
}
