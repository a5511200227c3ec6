import { hostMounts, type Model } from '../../compose/model.js'
import { messageOf } from '../../lib/errors.js'
import { type Entry, type PathFilter, stampOf, walk } from '../../lib/file-tree.js'
import { digest } from '../../lib/fingerprint.js'

const MOST_FILES = 20_000

/** Every `up` reruns a one-shot, so skipping `up` is right only while the host files that it saw are unchanged. */
export type OneShotFiles =
  | { service: string; stamp: string; readOnly: Change; writable: Change; doubt?: undefined }
  | { service: string; doubt: string }

/** The latest change among some files. */
interface Change {
  path: string
  at: number
}

const NO_CHANGE: Change = { path: '', at: 0 }

export function observeOneShotFiles(model: Model, oneShots: string[]): OneShotFiles[] {
  const known = new Map<string, ReturnType<typeof examine>>()
  return oneShots.map((service) => {
    try {
      const mounts = hostMounts(model, model.services[service] ?? {}).map(({ path, readOnly }) => {
        const tree = known.get(path) ?? examine(path)
        known.set(path, tree)
        return { readOnly, ...tree }
      })
      const latest = (readOnly: boolean): Change =>
        mounts.reduce(
          (found, each) => (each.readOnly === readOnly && each.latest.at > found.at ? each.latest : found),
          NO_CHANGE,
        )
      return {
        service,
        stamp: digest(mounts.map(({ stamp }) => stamp)),
        readOnly: latest(true),
        writable: latest(false),
      }
    } catch (error) {
      return { service, doubt: messageOf(error) }
    }
  })
}

function examine(root: string): { stamp: string; latest: Change } {
  let latest = NO_CHANGE
  function* entries(): Generator<Entry> {
    for (const entry of walk(root, WITHOUT_GIT)) {
      // A new file and its folder change together, and the file comes later.
      if (entry.stats.ctimeMs >= latest.at) latest = { path: entry.path, at: entry.stats.ctimeMs }
      yield entry
    }
  }
  const stamp = stampOf(entries(), MOST_FILES)
  return { stamp, latest }
}

/** Git writes there even when it is only asked for the status. */
const WITHOUT_GIT: PathFilter = { includes: (name) => name !== '.git', reachesInto: () => false }
