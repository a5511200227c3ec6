import type { ImageRecord } from '../state/image-record.js'
import type { Observation } from './observe/observe.js'
import { buildNeeds, imageRecordOf } from './plan/build-needs.js'

/** The images that were found without a record, and are taken as they are. */
export function trustedImages({ live, stored: { record: known } }: Observation): [string, ImageRecord][] {
  const needed = new Set(buildNeeds(live.builds, known.images).map(({ service }) => service))
  return live.builds.flatMap((build): [string, ImageRecord][] =>
    build.id && build.policy !== 'Never' && !needed.has(build.service) && !known.images[build.service]
      ? [[build.service, imageRecordOf(build, build.id)]]
      : [],
  )
}

/** `up` can build too (--build, pull_policy: build), from inputs no older than the recorded ones. */
export function builtByUp(before: Observation, after: Observation): [string, ImageRecord][] {
  return after.live.builds.flatMap(({ service, image, id }): [string, ImageRecord][] => {
    const known = after.stored.record.images[service]
    return known && id && id !== before.live.images.get(image)?.id ? [[service, { ...known, id }]] : []
  })
}
