import { CACHE_LIFETIME_MS, type CacheEntry, type CacheKey, type Receipt } from '../../cache/entry.js'
import { imageName, refreshesImage } from '../../compose/model.js'
import { type Container, isAlive } from '../../docker/containers.js'
import { runsImage } from '../../docker/images.js'
import { digest } from '../../lib/fingerprint.js'
import { groupBy, unique } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { databaseMounts, databaseVolumes } from '../../site/data/databases.js'
import { isWantedReplica } from '../../site/health/health.js'
import type { Cause, ReceiptSubject } from '../causes.js'
import { hintsFrom, type Observation } from '../observe/observe.js'

type Change = Extract<Cause, { kind: 'changed' }>

/** In a receipt that vouches for some services only. */
const PARTIAL = 'partial'

/** With these, an up command acts on an unchanged stack, or on another model than the one that was observed. */
const ALWAYS_ACTING_FLAGS =
  /(?<=\s)(--(build|force-recreate|always-recreate-deps|renew-anon-volumes|pull[= ]always|profile|file|env-file|project-name|project-directory)(?![\w-])|(?<=compose\s+)(-[fp]|pull|build)\b)|\bCOMPOSE_\w+=/

/** `before` is the entry that the run began with. */
export function cacheEntryFor(observation: Observation, before?: CacheEntry): CacheEntry {
  const { wanted, live } = observation
  return {
    version: 2,
    key: wanted.key,
    markedAt: live.at,
    receipt: wanted.services ? partialReceipt(observation, before) : receiptOf(observation),
    hints: hintsFrom(observation),
  }
}

/** What an earlier run showed of the other services still holds, unless something has changed that concerns them all. */
function partialReceipt(observation: Observation, before: CacheEntry | undefined): Receipt {
  const { wanted } = observation
  const now = receiptOf(observation)
  const stillHolds =
    before &&
    !wanted.definition.docker_compose_up &&
    digest([before.key, before.receipt.project, before.receipt.variables]) ===
      digest([wanted.key, now.project, now.variables])
  if (!stillHolds) return { ...now, [PARTIAL]: {} }
  const merged = Object.entries(now).map(([subject, each]) => [subject, { ...before.receipt[subject], ...each }])
  return { ...before.receipt, ...Object.fromEntries(merged) }
}

/** Why the last run no longer vouches for the site. Empty when it does. */
export function changesSince(observation: Observation): Cause[] {
  const {
    wanted,
    live,
    stored: { entry },
  } = observation
  if (!entry) return [{ kind: 'no-entry' }]
  if (PARTIAL in entry.receipt && !wanted.services) return [{ kind: 'part-started' }]
  const parts = Object.keys(wanted.key) as (keyof CacheKey)[]
  // That the model uses another image or network is told as a change of the model.
  const used: Record<string, string[] | undefined> = {
    image: wanted.images,
    volume: Object.values(wanted.model?.volumes ?? {}).map(({ name }) => name),
    network: Object.values(wanted.model?.networks ?? {}).map(({ name }) => name),
  }
  const followsFromModel = (subject: string, name: string): boolean =>
    subject in used && !(used[subject]?.includes(name) && Object.hasOwn(entry.receipt[subject] ?? {}, name))
  const changesOf = ([subject, now]: [string, Record<string, string>]): Change[] => {
    const then = entry.receipt[subject] ?? {}
    return unique([...Object.keys(now), ...(wanted.services ? [] : Object.keys(then))])
      .filter((name) => now[name] !== then[name] && !followsFromModel(subject, name))
      .map((name) => ({
        kind: 'changed',
        subject: subject as ReceiptSubject,
        name,
        change: !Object.hasOwn(now, name) ? 'gone' : Object.hasOwn(then, name) ? 'changed' : 'new',
      }))
  }
  const changes = Object.entries(receiptOf(observation)).flatMap(changesOf)
  // With other services, Compose lists other volumes and networks, and the receipt other containers.
  const others = changes
    .filter(({ subject, change }) => subject === 'service' && change !== 'changed')
    .map(({ name }) => name)
  const followsFromServices = ({ subject, name }: Change): boolean =>
    subject === 'project'
      ? others.length > 0
      : subject === 'container' && live.containers.some((each) => each.name === name && others.includes(each.service))
  return [
    ...(Math.abs(live.at - entry.markedAt) > CACHE_LIFETIME_MS ? [{ kind: 'entry-expired' } as const] : []),
    ...parts
      .filter((part) => entry.key[part] !== wanted.key[part])
      .map((part): Cause => ({ kind: 'key-changed', part })),
    ...changes.filter((each) => !followsFromServices(each)),
  ]
}

/** Whether a service has the configuration and the containers that the last run left it with. */
export function isAsLastRun(
  { wanted, stored: { entry } }: Observation,
  service: string,
  containers: Container[],
): boolean {
  const { service: services, container: left } = entry?.receipt ?? {}
  return (
    services?.[service] === digest(wanted.model?.services[service]) &&
    containers.every(({ name, id }) => left?.[name]?.startsWith(id))
  )
}

/** Why `up` might act although nothing has changed. */
export function reasonsToAlwaysRunUp({ identity, wanted: { model, definition }, live }: Observation): Cause[] {
  if (!model) return []
  const services = Object.entries(model.services)
  const flag = ALWAYS_ACTING_FLAGS.exec((definition.docker_compose_up ?? []).map(commandText).join('\n'))?.[0]
  const runsOtherImage = (container: Container): boolean => {
    const { role, service } = container
    const image =
      role === 'replica' &&
      service in model.services &&
      live.images.get(imageName(model, service, identity.project.settings))
    return image ? !runsImage(container, image) : false
  }
  const behind = unique(live.containers.filter(runsOtherImage).map(({ service }) => service))
  return [
    ...(behind.length > 0 ? [{ kind: 'old-image', services: behind } as const] : []),
    ...(flag ? [{ kind: 'up-flag', flag } as const] : []),
    ...services.filter(([, { provider }]) => provider).map(([service]): Cause => ({ kind: 'provider', service })),
    ...services
      .filter(([, config]) => refreshesImage(config))
      .map(([service, { pull_policy = '' }]): Cause => ({ kind: 'pull-policy', service, policy: pull_policy })),
    ...live.oneShotFiles.flatMap(({ service, doubt }): Cause[] =>
      doubt ? [{ kind: 'mounts-unchecked', service, doubt }] : [],
    ),
  ]
}

function receiptOf({
  wanted: { model, variables, services: chosen, definition },
  live,
}: Observation): Partial<Record<ReceiptSubject, Record<string, string>>> {
  if (!model) return {}
  const { services, ...rest } = model
  const volumes = new Set(Object.values(model.volumes ?? {}).map(({ name }) => name))
  const networks = new Set(Object.values(model.networks ?? {}).map(({ name }) => name))
  const replicas = live.containers.filter((each) => (chosen ? isWantedReplica(each, model) : each.role === 'replica'))
  // When another project starts a database on one of this site's, the guards must look again.
  const otherMounts = live.otherContainers
    .filter(isAlive)
    .flatMap(({ id, service, mounts }) =>
      databaseMounts(service, undefined, mounts).map(({ source }) => ({ id, source })),
    )
  const ofDatabases = databaseVolumes(model)
  const otherDatabases = groupBy(
    otherMounts.filter(({ source = '' }) => ofDatabases.includes(source)),
    ({ source }) => source,
  )
  // A service that may exit does so when it likes, and its health tells whether it failed.
  const stateOf = ({ service, state, networks }: Container): string =>
    definition.may_exit?.includes(service) ? '' : digest([state, networks])
  return {
    service: Object.fromEntries(Object.entries(services).map(([name, service]) => [name, digest(service)])),
    project: { '': digest(rest) },
    variables: { '': variables },
    image: Object.fromEntries([...live.images].map(([name, { id }]) => [name, id])),
    volume: Object.fromEntries(
      live.volumes.flatMap(({ name }) =>
        volumes.has(name) ? [[name, [name, ...(otherDatabases.get(name) ?? []).map(({ id }) => id)].join()]] : [],
      ),
    ),
    network: Object.fromEntries([...live.networks].filter(([name]) => networks.has(name))),
    container: Object.fromEntries(replicas.map((each) => [each.name, `${each.id} ${stateOf(each)}`])),
  }
}
