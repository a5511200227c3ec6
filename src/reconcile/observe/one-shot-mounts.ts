import { type HostMount, hostMounts, type Model } from '../../compose/model.js'
import { messageOf } from '../../lib/errors.js'
import { stampOf, walk } from '../../lib/file-tree.js'

const MOST_FILES = 20_000

/** Every `up` reruns a one-shot, so skipping `up` is right only while the host files that it sees are unchanged. */
export type OneShotMounts =
  { service: string; readOnly: string; writable: string; doubt?: undefined } | { service: string; doubt: string }

export function observeOneShotMounts(model: Model, oneShots: string[]): OneShotMounts[] {
  const stamps = new Map<string, string>()
  const stamp = ({ path }: HostMount): string =>
    stamps.set(path, stamps.get(path) ?? stampOf(walk(path), MOST_FILES)).get(path) as string
  return oneShots.map((service) => {
    const mounts = hostMounts(model, model.services[service] ?? {})
    const stampAll = (readOnly: boolean): string =>
      mounts
        .filter((each) => each.readOnly === readOnly)
        .map(stamp)
        .join()
    try {
      return { service, readOnly: stampAll(true), writable: stampAll(false) }
    } catch (error) {
      return { service, doubt: messageOf(error) }
    }
  })
}

/** What a one-shot wrote itself is no change; what it only reads counts as it was before the run. */
export function afterRunning(before: OneShotMounts[], after: OneShotMounts[]): OneShotMounts[] {
  return after.map((now, index) => {
    const earlier = before[index]
    return now.doubt === undefined && earlier?.doubt === undefined ? { ...now, readOnly: earlier?.readOnly ?? '' } : now
  })
}
