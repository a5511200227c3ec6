import { type Container, isAlive } from '../docker/containers.js'
import { steadyNow } from '../lib/clock.js'
import type { LastStart } from '../state/last-start.js'
import { inlineFingerprint } from './observe/inline-content.js'
import type { Observation } from './observe/observe.js'
import { addressesOf } from './observe/suspects.js'
import { remediesFor, servicesToGet } from './plan/remedies.js'
import { dependencyMounts } from './plan/renewal.js'

const NEVER_STARTED: LastStart = {
  at: 0,
  mounts: {},
  oneShots: {},
  inline: {},
  addresses: {},
  filledBy: {},
  crashes: { at: 0, counts: {} },
}

/** What must be known even if the start fails: what the containers had before Compose changed them. */
export function beforeStart(observation: Observation): LastStart {
  const {
    wanted: { model },
    live,
    stored,
  } = observation
  const last = stored.record.lastStart ?? NEVER_STARTED
  const restarted = servicesToGet('restart', remediesFor(observation))
  const goingOn = live.containers.filter((each) => isAlive(each) && !restarted.includes(each.service))
  const hasHooks = Object.values(model?.services ?? {}).some(({ post_start }) => post_start)
  const now = steadyNow()
  return {
    ...withLiveFacts(last, observation),
    crashes: crashCounts(last, goingOn, now),
    hooksUnprovenSince: hasHooks ? (last.hooksUnprovenSince ?? now) : undefined,
  }
}

/** What the containers are known to hold once the site is ready. */
export function afterStart(observation: Observation): LastStart {
  const { wanted, live, stored } = observation
  const last = stored.record.lastStart ?? NEVER_STARTED
  const toRerun = servicesToGet('rerun', remediesFor(observation))
  const oneShots = live.oneShotFiles.flatMap((files) =>
    files.doubt === undefined && !toRerun.includes(files.service) ? [[files.service, files.stamp]] : [],
  )
  const inline = live.containers.flatMap((container) => {
    const files = wanted.inlineFiles[container.service]
    return files && container.role === 'replica' ? [[container.id, inlineFingerprint(container, files)]] : []
  })
  // After a selection, what is pending for the other services must still show.
  const kept = wanted.services && last.at > 0 ? last : undefined
  return {
    ...withLiveFacts(last, observation),
    at: kept?.at ?? live.at,
    mounts: { ...kept?.mounts, ...Object.fromEntries(live.mounts.map(({ key, stamp }) => [key, stamp])) },
    oneShots: { ...kept?.oneShots, ...Object.fromEntries(oneShots) },
    inline: { ...kept?.inline, ...Object.fromEntries(inline) },
    crashes: crashCounts(last, live.containers, live.at),
  }
}

function withLiveFacts(last: LastStart, { wanted: { model, services }, live: { containers } }: Observation): LastStart {
  const filled = containers.flatMap((container) => {
    const { imageId, imageLabel } = container
    const mounts = model ? dependencyMounts(container, containers, model) : []
    return mounts.map(({ source }) => [source, last.filledBy[source] ?? { imageId, imageLabel }])
  })
  const now = addressesOf(containers)
  return services
    ? {
        ...last,
        addresses: { ...now, ...last.addresses },
        filledBy: { ...last.filledBy, ...Object.fromEntries(filled) },
      }
    : { ...last, addresses: { ...last.addresses, ...now }, filledBy: Object.fromEntries(filled) }
}

function crashCounts(last: LastStart, containers: Container[], at: number): LastStart['crashes'] {
  const counts = containers.map(({ id, detail }) => [id, detail?.restartCount ?? last.crashes.counts[id]])
  return { at, counts: Object.fromEntries(counts.filter(([, count]) => count)) }
}
