import type { ImageRecord } from '../state/image-record.js'
import type { Observation } from './observe/observe.js'
import { buildNeeds, imageRecordOf, localBaseImages } from './plan/build-needs.js'

/** The images that were pulled, or found without a record, and are taken as they are. */
export function trustedImages({ live, stored: { record } }: Observation): [string, ImageRecord][] {
  const needed = new Set(buildNeeds(live.builds, record.images).map(({ service }) => service))
  return live.builds.flatMap((build): [string, ImageRecord][] => {
    const { service, id, policy, origin } = build
    if (!id || policy === 'Never' || needed.has(service)) return []
    const known = record.images[service]
    const pulled = origin?.kind === 'pulled'
    if (!known || (pulled && known.id !== id)) return [[service, imageRecordOf(build, build, pulled)]]
    const baseImages = localBaseImages(build)
    const isComplete = (known.baseImages || !baseImages) && known.name === build.image
    return isComplete ? [] : [[service, { ...known, name: build.image, baseImages: known.baseImages ?? baseImages }]]
  })
}

/** `up` can pull, and can build too (--build, pull_policy), from inputs no older than those seen before it. */
export function builtByUp(before: Observation, after: Observation): [string, ImageRecord][] {
  return after.live.builds.flatMap((build): [string, ImageRecord][] => {
    const { service, id, origin } = build
    const earlier = before.live.builds.find((each) => each.service === service)
    if (!earlier || !id || origin?.kind === 'other-checkout' || build.policy === 'Never') return []
    const known = after.stored.record.images[service]
    const record = known && id === earlier.id ? known : imageRecordOf(earlier, build, origin?.kind === 'pulled')
    // A base that `up` pulled for another service is the one that the build has just read from the registry.
    const baseImages = record.baseImages && { ...localBaseImages(build), ...record.baseImages }
    return [[service, { ...record, name: build.image, baseImages }]]
  })
}
