import { hostMounts, type Model } from '../../compose/model.js'
import { type Container, isAlive, replicasByService } from '../../docker/containers.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { groupBy, unique } from '../../lib/lists.js'
import { isWantedReplica } from '../../site/health/health.js'
import type { LastStart } from '../../state/last-start.js'
import type { Cause, RemedyReason } from '../causes.js'
import type { MountState } from '../observe/mounts.js'
import type { Observation } from '../observe/observe.js'
import { mayHaveChangedBack, namespaceHosts, servicesWithNewAddress } from '../observe/suspects.js'
import { unreadyServices } from './conditions.js'
import { PLACEHOLDER_HASH } from './preparation.js'

/** Something that Compose's `up` would get wrong or leave undone for a service, and what sitectl does about it. */
export interface Remedy {
  service: string
  /** Compose's `up` reruns every one-shot, so `rerun` only has to bring that about. */
  action: 'unpause' | 'restart' | 'recreate' | 'rerun'
  /** Absent where the service's health says it already. */
  reason?: RemedyReason
}

type Finding = Omit<Remedy, 'service'>
type Rule = (container: Container, facts: Facts) => Finding | undefined

interface Facts {
  observation: Observation
  model: Model
  last: LastStart | undefined
  replicas: Map<string, Container[]>
  mounts: Map<string, MountState[]>
  movedServices: string[]
}

const RULES: Rule[] = [
  replacedArtifact,
  inlineContent,
  otherFolder,
  lostNetwork,
  replacedMount,
  newAddress,
  oneShotRerun,
]

/** What is pending for the containers that exist. `up`, `status` and the dry run all ask here. */
export function remediesFor(observation: Observation): Remedy[] {
  const {
    wanted: { model },
    live,
    stored,
  } = observation
  if (!model) return []
  const last = stored.record.lastStart
  const containers = live.containers.filter((container) => isWantedReplica(container, model))
  const facts = {
    observation,
    model,
    last,
    replicas: replicasByService(containers),
    mounts: groupBy(live.mounts, ({ service }) => service),
    movedServices: servicesWithNewAddress(containers, last),
  }
  const own = containers.flatMap((container) => {
    const found = RULES.flatMap((rule) => rule(container, facts) ?? [])
    // A new container needs nothing else.
    const recreation = found.find(({ action }) => action === 'recreate')
    return (recreation ? [recreation] : found).map((finding) => ({ service: container.service, ...finding }))
  })
  return withLostNamespaces([...healthRemedies(observation, containers), ...own], facts)
}

/** "web, worker: nginx.conf was replaced", for each reason. */
export function remedyCauses(remedies: Remedy[]): Cause[] {
  return [...groupBy(remedies, ({ reason }) => JSON.stringify(reason)).values()].flatMap((group): Cause[] => {
    const reason = group[0]?.reason
    return reason ? [{ kind: 'remedy', reason, services: unique(group.map(({ service }) => service)) }] : []
  })
}

export function servicesToGet(action: Remedy['action'], remedies: Remedy[]): string[] {
  return unique(remedies.filter((each) => each.action === action).map(({ service }) => service))
}

/** `up` fails on a paused container, leaves a crashing one to sit out its back-off, and runs no hook of a running one. */
function healthRemedies(observation: Observation, containers: Container[]): Remedy[] {
  const failing = unreadyServices(observation).filter(
    ({ reason }) => reason.kind === 'crashing' || reason.kind === 'hook-unfinished',
  )
  return [
    ...containers
      .filter(({ state }) => state === 'paused')
      .map(({ service }): Remedy => ({ service, action: 'unpause' })),
    ...[...containers.filter(({ state }) => state === 'restarting'), ...failing].map(
      ({ service }): Remedy => ({ service, action: 'restart' }),
    ),
  ]
}

/** A container keeps the file that it was started with, even after another has taken its name. */
function replacedArtifact(
  { id, service }: Container,
  { observation: { wanted, live, stored }, model }: Facts,
): Finding | undefined {
  const { beforeInit } = stored.record
  const wasThere = beforeInit?.containers.includes(id)
  const hasCommands = Boolean(wanted.definition.docker_compose_init?.length)
  const files = live.artifacts.filter(
    ({ fault, update, path, stamp, value_from, copy_from }) =>
      update ||
      (fault && (value_from || copy_from || hasCommands)) ||
      (wasThere && (beforeInit?.artifacts[path] ?? stamp) !== stamp),
  )
  if (files.length === 0) return undefined
  const mounts = hostMounts(model, model.services[service] ?? {})
  const mountsOne = mounts.some(({ path }) => files.some(({ file }) => isWithin(path, file) || isWithin(file, path)))
  return mountsOne ? { action: 'recreate', reason: { kind: 'replaced-artifact' } } : undefined
}

function inlineContent({ id }: Container, { observation }: Facts): Finding | undefined {
  return observation.live.oldInline.includes(id)
    ? { action: 'recreate', reason: { kind: 'inline-content' } }
    : undefined
}

function otherFolder({ workingDir = '' }: Container, { observation }: Facts): Finding | undefined {
  const origin = observation.live.origins[workingDir] ?? 'ours'
  return origin === 'ours'
    ? undefined
    : { action: 'recreate', reason: { kind: origin === 'foreign' ? 'other-checkout' : 'moved' } }
}

/** Compose does not notice a stopped container whose network was made anew, nor (2.29) a disconnected one. */
function lostNetwork({ service, networks, configHash }: Container, { observation, model }: Facts): Finding | undefined {
  const isLost = (key: string): boolean => {
    const name = model.networks?.[key]?.name ?? key
    // A network that neither side has is a new one, which `up` creates.
    return networks[name] !== '' && networks[name] !== observation.live.networks.get(name)
  }
  const isCutOff = configHash !== PLACEHOLDER_HASH && Object.keys(model.services[service]?.networks ?? {}).some(isLost)
  return isCutOff ? { action: 'recreate', reason: { kind: 'lost-network' } } : undefined
}

function replacedMount(container: Container, { observation, mounts, last }: Facts): Finding | undefined {
  const findings = (mounts.get(container.service) ?? []).flatMap((mount): Finding[] => {
    const action = actionForMount(container, mount, last)
    const path = shortPath(observation.identity.project.dir, mount.path)
    const kind = mount.type === 'missing' ? 'mount-gone' : mount.byContent ? 'mount-edited' : 'mount-replaced'
    return action ? [{ action, reason: { kind, path } }] : []
  })
  return findings.find(({ action }) => action === 'recreate') ?? findings[0]
}

function actionForMount(
  container: Container,
  mount: MountState,
  last: LastStart | undefined,
): Finding['action'] | undefined {
  const { detail } = container
  const before = last?.mounts[mount.key]
  // Without its secret or config, a container could not start again.
  if (!detail || (mount.byContent && mount.type === 'missing')) return undefined
  const isAfterStart = (time: number): boolean => Math.floor(time) > detail.startedAt
  // A container that has restarted since may have read an edit that was then taken back.
  if (before === mount.stamp && !(mayHaveChangedBack(mount, last) && detail.startedAt > (last?.at ?? 0)))
    return undefined
  if (before === undefined || before === mount.stamp) {
    if (mount.byContent) return isAlive(container) && isAfterStart(mount.changedAt) ? 'restart' : undefined
    if (!isAfterStart(mount.bornAt) || container.state === 'created') return undefined
    // It may have been a folder when the container was made, and Docker cannot mount a file on that.
    return mount.type === 'file' ? 'recreate' : isAlive(container) ? 'restart' : undefined
  }
  const changedType = before.startsWith('file') !== (mount.type === 'file')
  if (changedType && detail.createdAt < mount.changedAt) return 'recreate'
  return isAlive(container) && (detail.startedAt <= (last?.at ?? 0) || isAfterStart(mount.changedAt))
    ? 'restart'
    : undefined
}

/** A proxy often looks a name up only once. */
function newAddress(container: Container, { observation, model, replicas, movedServices }: Facts): Finding | undefined {
  if (!isAlive(container) || observation.wanted.oneShots.includes(container.service)) return undefined
  const service = dependenciesOf(model, container).find(
    (name) => movedServices.includes(name) && hasStartedSince(replicas.get(name), container),
  )
  return service ? { action: 'restart', reason: { kind: 'new-address', service } } : undefined
}

function oneShotRerun(container: Container, { observation, model, replicas, last }: Facts): Finding | undefined {
  const { service, state, detail } = container
  const files = observation.live.oneShotFiles.find((each) => each.service === service)
  if (!files || !detail || state !== 'exited') return undefined
  const restarted = dependenciesOf(model, container).find((name) => hasStartedSince(replicas.get(name), container))
  if (restarted) return { action: 'rerun', reason: { kind: 'dependency-restarted', service: restarted } }
  if (files.doubt !== undefined || last?.oneShots[service] === files.stamp) return undefined
  // What changed in a writable mount while it ran may be its own work.
  const change =
    Math.floor(files.readOnly.at) > detail.startedAt
      ? files.readOnly
      : files.writable.at > detail.finishedAt
        ? files.writable
        : undefined
  return (
    change && {
      action: 'rerun',
      reason: { kind: 'one-shot-files', path: shortPath(observation.identity.project.dir, change.path) },
    }
  )
}

/** A container that has joined another's network is left with a dead one when that other starts again. */
function withLostNamespaces(found: Remedy[], { model, replicas }: Facts): Remedy[] {
  const remedies = [...found]
  const restarting = new Set(servicesToGet('restart', found))
  const joiners = [...replicas].filter(
    ([name, own]) => own.some(isAlive) && namespaceHosts(model.services[name] ?? {}).length > 0,
  )
  for (let grew = true; grew; ) {
    grew = false
    for (const [name, own] of joiners.filter(([each]) => !restarting.has(each))) {
      const isLost = (host: string): boolean => {
        const hosts = replicas.get(host) ?? []
        return (
          restarting.has(host) ||
          hosts.some((each) => !isAlive(each)) ||
          own.some((each) => hasStartedSince(hosts, each))
        )
      }
      const service = namespaceHosts(model.services[name] ?? {}).find(isLost)
      if (!service) continue
      remedies.push({ service: name, action: 'restart', reason: { kind: 'lost-namespace', service } })
      restarting.add(name)
      grew = true
    }
  }
  return remedies
}

function dependenciesOf(model: Model, { service }: Container): string[] {
  return Object.keys(model.services[service]?.depends_on ?? {})
}

function hasStartedSince(others: Container[] = [], { detail }: Container): boolean {
  return detail !== undefined && others.some((other) => (other.detail?.startedAt ?? 0) > detail.startedAt)
}
