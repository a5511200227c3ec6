import type { BuildReason, FileChange } from '../site/images/build-reason.js'

const CHANGES = { changed: 'changed', new: 'is new', gone: 'was deleted' }

export function buildText(service: string, reason: BuildReason): string {
  switch (reason.kind) {
    case 'missing':
      return `image ${reason.image} of ${service} is missing`
    case 'other-image':
      return `image ${reason.image} is not the one that was built for ${service}`
    case 'other-checkout':
      return `another checkout built ${reason.image}, the image of ${service}`
    case 'never-pulled':
      return `${service} lacks ${reason.image}, and has pull_policy never`
    case 'base-image':
      return `${reason.image}, a base image of ${service}, changed`
    case 'always':
      return `the build policy of ${service} is Always`
    case 'override-args':
      return `the override file sets build args for ${service}`
    case 'unfinished':
      return `the last build of ${service} did not finish`
    case 'recipe':
      return `the Dockerfile or build section of ${service} changed`
    case 'moved':
      return `the image of ${service} was built before the checkout moved`
    case 'files':
      return reason.changed
        ? `${service}: ${changeText(reason.changed)}`
        : `the files of ${service} do not match the record of its last build`
    case 'files-unrecorded':
      return `there is no record of the files that ${service} was built from`
    case 'files-unchecked':
      return `the files of ${service} cannot be checked: ${reason.doubt}`
    case 'base':
      return `the image of ${service} is built on that of ${reason.base}`
  }
}

function changeText({ path, change, others }: FileChange): string {
  return `${path} ${CHANGES[change]}${others > 0 ? ` (and ${others} more)` : ''}`
}
