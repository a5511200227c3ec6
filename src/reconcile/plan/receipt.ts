import { CACHE_LIFETIME_MS, type CacheEntry, type CacheKey, type Receipt } from '../../cache/entry.js'
import { imageName, refreshesImage } from '../../compose/model.js'
import type { Container } from '../../docker/containers.js'
import { runsImage } from '../../docker/images.js'
import { digest } from '../../lib/fingerprint.js'
import { unique } from '../../lib/lists.js'
import { abridge, commandText } from '../../lib/text.js'
import { hintsFrom, type Observation } from '../observe/observe.js'

const KEY_PARTS: Record<keyof CacheKey, string> = {
  host: 'the host',
  user: 'the user',
  plugin: 'the plugin',
  dir: "the checkout's path",
  override: 'the override file',
  definition: 'the definition',
}

/** With these, an up command acts on an unchanged stack, or on another model than the one that was observed. */
const UNPROVABLE_FLAGS =
  /(?<=\s)(--(build|force-recreate|always-recreate-deps|renew-anon-volumes|pull[= ]always|profile|file|env-file|project-name|project-directory)(?![\w-])|(?<=compose\s+)(-[fp]|pull|build)\b)|\bCOMPOSE_\w+=/

export function cacheEntryFor(observation: Observation): CacheEntry {
  const { key, docker } = observation
  return { version: 1, key, markedAt: docker.at, receipt: receiptOf(observation), hints: hintsFrom(observation) }
}

/** Why the last run no longer vouches for the site. Empty when it does. */
export function changesSince(entry: CacheEntry | undefined, observation: Observation): string[] {
  if (!entry) return ['no successful run is on record']
  const age = observation.docker.at - entry.markedAt
  const keyParts = Object.keys(KEY_PARTS) as (keyof CacheKey)[]
  const now = receiptOf(observation)
  const changeOf = (subject: string): string[] => {
    if (now[subject] === entry.receipt[subject]) return []
    return [`${subject} ${now[subject] === undefined ? 'is gone' : subject in entry.receipt ? 'changed' : 'is new'}`]
  }
  return [
    ...(Math.abs(age) > CACHE_LIFETIME_MS ? ['the last run was more than 7 days ago'] : []),
    ...keyParts.filter((part) => entry.key[part] !== observation.key[part]).map((part) => `${KEY_PARTS[part]} changed`),
    ...unique([...Object.keys(now), ...Object.keys(entry.receipt)]).flatMap(changeOf),
  ]
}

/** Why `up` might act although nothing has changed. */
export function unprovable({ model, definition, docker, oneShotMounts }: Observation): string[] {
  if (!model) return []
  const services = Object.entries(model.services)
  const flag = UNPROVABLE_FLAGS.exec((definition.docker_compose_up ?? []).map(commandText).join('\n'))?.[0]
  const runsOtherImage = (container: Container): boolean => {
    const { role, service } = container
    const image = role === 'replica' && service in model.services && docker.images.get(imageName(model, service))
    return image ? !runsImage(container, image) : false
  }
  const behind = unique(docker.containers.filter(runsOtherImage).map(({ service }) => service))
  return [
    ...(behind.length > 0 ? [`${abridge(behind)}: not on the current image`] : []),
    ...(flag ? [`the up command has ${flag}`] : []),
    ...services.filter(([, { provider }]) => provider).map(([name]) => `${name} is run by a provider`),
    ...services
      .filter(([, service]) => refreshesImage(service))
      .map(([name, { pull_policy }]) => `${name} has pull_policy ${pull_policy}`),
    ...oneShotMounts.flatMap(({ service, doubt }) =>
      doubt ? [`the mounts of ${service} cannot be checked: ${doubt}`] : [],
    ),
  ]
}

export function configurationSubject(service: string): string {
  return `the configuration of ${service}`
}

export function containerSubject({ name }: Container): string {
  return `container ${name}`
}

function receiptOf({ model, docker, variables, oneShotMounts }: Observation): Receipt {
  if (!model) return {}
  const { services, ...rest } = model
  const volumes = new Set(Object.values(model.volumes ?? {}).map(({ name }) => name))
  // `up --remove-orphans` removes a `compose run` container once it has ended, and leaves it alone until then.
  const containers = docker.containers.filter(({ role, state }) => role === 'replica' || state === 'exited')
  const parts: [string, string | undefined][] = [
    ...Object.entries(services).map(([name, service]): [string, string] => [
      configurationSubject(name),
      digest(service),
    ]),
    ["the project's configuration", digest(rest)],
    ['a shell variable', variables],
    ...oneShotMounts.map((mounts): [string, string] => [`a file that ${mounts.service} mounts`, digest(mounts)]),
    ...[...docker.images].map(([name, { id }]): [string, string] => [`image ${name}`, id]),
    ...docker.volumes
      .filter(({ name }) => volumes.has(name))
      .map(({ name }): [string, string] => [`volume ${name}`, name]),
    ...Object.values(model.networks ?? {}).map(({ name }): [string, string | undefined] => [
      `network ${name}`,
      docker.networks.get(name),
    ]),
    ...containers.map((each): [string, string] => [
      containerSubject(each),
      digest([each.id, each.state, each.networks]),
    ]),
  ]
  return Object.fromEntries(parts.filter((part): part is [string, string] => part[1] !== undefined))
}
