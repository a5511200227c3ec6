import type { CacheKey } from '../cache/entry.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import type { Cause, ReceiptSubject, RemedyReason } from '../reconcile/causes.js'
import type { ArtifactFault } from '../site/artifacts/kind.js'
import { updateText } from './artifacts.js'
import { buildText } from './build-causes.js'
import { healthText } from './health.js'
import { moveCause } from './moves.js'
import { snapshotReasonText } from './saved.js'

const FAULTS: Record<ArtifactFault, string> = {
  missing: 'is missing',
  empty: 'is empty',
  folder: 'is a folder',
  'not-folder': 'is not a folder',
  'other-user': 'names another user',
}

const KEY_PARTS: Record<keyof CacheKey, string> = {
  host: 'the host',
  user: 'the user',
  plugin: 'the plugin',
  dir: "the checkout's path",
  override: 'the override file',
  definition: 'the definition',
}

const SUBJECTS: Record<ReceiptSubject, (name: string) => string> = {
  service: (name) => `the configuration of ${name}`,
  project: () => "the project's configuration",
  variables: () => 'a shell variable',
  image: (name) => `image ${name}`,
  volume: (name) => `volume ${name}`,
  network: (name) => `network ${name}`,
  container: (name) => `container ${name}`,
}

const CHANGES = { changed: 'changed', new: 'is new', gone: 'is gone' }

const REMOVALS = {
  'init-volume': 'an init volume',
  'anonymous-volume': 'an anonymous volume of its containers',
  volume: 'a volume of the project',
  'data-folder': 'a data folder',
  artifact: 'a declared artifact',
  image: 'an image that was built for the site',
  'old-image': 'a later build has replaced it',
  'old-snapshot': 'its site was removed long ago',
  site: 'the site is removed',
}

const MODEL_PENDING = 'the Compose model cannot load until init has run'

/** For JSON, where nothing is left out. */
export function allCauses(causes: Cause[]): string {
  return unique(causes.map((cause) => causeText(cause, (names) => names.join(', ')))).join('; ')
}

export function someCauses(causes: Cause[], most = 4): string {
  return abridge(unique(causes.map((cause) => causeText(cause))), most, '; ')
}

export function causeText(cause: Cause, list: (names: string[]) => string = abridge): string {
  switch (cause.kind) {
    case 'artifact':
      return `${cause.path} ${FAULTS[cause.fault]}`
    case 'artifact-update':
      return updateText(cause.path, cause.update, list)
    case 'volume-missing':
      return `volume ${cause.volume} is missing`
    case 'init-unfinished':
      return 'init has yet to finish'
    case 'first-start':
      return 'first_start has not succeeded on this data yet'
    case 'model-pending':
      return MODEL_PENDING
    case 'may-build':
      return `if an image needs it: ${MODEL_PENDING}`
    case 'build':
      return buildText(cause.service, cause.reason)
    case 'health':
      return `${list(cause.services)}: ${healthText(cause.reason)}`
    case 'remedy':
      return `${list(cause.services)}: ${remedyText(cause.reason)}`
    case 'old-dependencies':
      return `${cause.service}: ${list(cause.paths)} came from an older image`
    case 'old-image':
      return `${list(cause.services)}: not on the current image`
    case 'changed':
      // Another profile or selection is the same as a service that was added or removed.
      if (cause.subject === 'service' && cause.change !== 'changed')
        return `${cause.name} ${cause.change === 'new' ? 'was not part of the last up' : 'is no longer active'}`
      return `${SUBJECTS[cause.subject](cause.name)} ${CHANGES[cause.change]}`
    case 'key-changed':
      return `${KEY_PARTS[cause.part]} changed`
    case 'no-entry':
      return 'no successful run is on record'
    case 'entry-expired':
      return 'the last run was more than 7 days ago'
    case 'keys-unrecorded':
      return "there is no record of an env file's keys"
    case 'unclaimed':
      return 'there is no record of this checkout'
    case 'forced':
      return '--force was given'
    case 'build-asked':
      return '--build was given'
    case 'part-started':
      return 'the last up was for some services only'
    case 'always-builds':
      return 'an image has the build policy Always'
    case 'follows':
      return `it follows ${cause.step}`
    case 'up-flag':
      return `the up command has ${cause.flag}`
    case 'provider':
      return `${cause.service} is run by a provider`
    case 'pull-policy':
      return `${cause.service} has pull_policy ${cause.policy}`
    case 'mounts-unchecked':
      return `the mounts of ${cause.service} cannot be checked: ${cause.doubt}`
    case 'condition':
      return `${cause.type} is false`
    case 'move':
      return moveCause(cause.move)
    case 'former-project':
      return `the project was called "${cause.project}" before`
    case 'orphans':
      return `${list(cause.services)}: no longer in the Compose files`
    case 'detached-data':
      return `the data of ${list(cause.stores)} is not mounted`
    case 'snapshot':
      return snapshotReasonText(cause.reason)
    case 'restore':
      return `you asked for the data of ${cause.snapshot}`
    case 'fork':
      return `you asked for the data of ${cause.source}`
    case 'same-inputs':
      return `${cause.source} has built from the same inputs`
    case 'teardown':
      return `the containers and networks of ${cause.project}, in all profiles`
    case 'removal':
      return REMOVALS[cause.of]
    case 'stopping':
      return `the next services of ${abridge(cause.sites)}, dependants first`
  }
}

function remedyText(reason: RemedyReason): string {
  switch (reason.kind) {
    case 'replaced-artifact':
      return 'mounts an artifact that init replaces'
    case 'inline-content':
      return 'an inline secret or config changed'
    case 'moved':
      return 'started before the checkout moved'
    case 'other-checkout':
      return 'started from another checkout'
    case 'lost-network':
      return 'cut off from a network'
    case 'mount-replaced':
      return `${reason.path} was replaced`
    case 'mount-edited':
      return `${reason.path} was edited`
    case 'mount-gone':
      return `${reason.path} is gone`
    case 'one-shot-files':
      return `${reason.path || 'a mounted file'} changed after it ran`
    case 'lost-namespace':
      return `loses what it shares with ${reason.service}`
    case 'new-address':
      return `${reason.service} has another address`
    case 'dependency-restarted':
      return `${reason.service} has restarted since it ran`
  }
}
