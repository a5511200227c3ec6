import { type Stats, statSync } from 'node:fs'
import { backingFiles, type Model, type Service } from '../../compose/model.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import { unique } from '../../lib/lists.js'

/** Compose mounts a secret with the owner and mode that it has on the host. Docker on macOS maps them away. */
export function privateSecrets(model: Model, service: Service): { file: string; stats: Stats }[] {
  if (process.platform !== 'linux') return []
  return unique(backingFiles(model, service, 'secrets')).flatMap((file) => {
    const stats = ifAllowed(() => statSync(file))
    return stats?.isFile() && !(stats.mode & 0o004) ? [{ file, stats }] : []
  })
}

/** Only what is certain: a name may stand for any id but root's, and an unnamed group for any group. */
export function deniesUser({ uid, gid, mode }: Stats, user: string, { group_add = [] }: Service): boolean {
  const [name = '', group = ''] = user.split(':')
  const isId = (text: string): boolean => /^\d+$/.test(text)
  if (['', '0', 'root'].includes(name) || name.includes('$')) return false
  const mayOwn = isId(name) ? Number(name) === uid : uid !== 0
  const mayBeInGroup = [group, ...group_add.map(String)].some((each) => !isId(each) || Number(each) === gid)
  return !(mayOwn && mode & 0o400) && !(mayBeInGroup && mode & 0o040)
}
