import { dirname } from 'node:path'
import { type Model, replicaCount } from '../../compose/model.js'
import { isOn } from '../../compose/project.js'
import { type Container, isAlive, LABEL, replicasByService } from '../../docker/containers.js'
import type { HolderRequest } from '../../docker/holders.js'
import { groupBy, unique, uniqueBy } from '../../lib/lists.js'
import type { DataStore } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import type { Cause } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { StartSurvey } from '../observe/start-survey.js'
import type { OrphansStep, ReattachStep, ReconcileOptions, SettleStep, Step } from '../steps/step.js'

// The steps that keep data with its site. They come before anything that starts containers.

/** No service has this hash, so Compose replaces the container. */
export const PLACEHOLDER_HASH = 'placeholder'

/** Something else could keep taking what a checkout has moved to. */
const MOST_SETTLE_STEPS = 3

export function settleSteps(observation: Observation, options: ReconcileOptions, done: Step[]): SettleStep[] {
  const { moves = [] } = observation
  const isDue = moves.length > 0 && done.filter(({ kind }) => kind === 'settle').length < MOST_SETTLE_STEPS
  const causes = moves.map((move): Cause => ({ kind: 'move', move }))
  return isDue ? [{ kind: 'settle', causes, moves, observation, options }] : []
}

/** A project that the user has renamed stops under its old name. */
export function nameSteps({ formerContainers }: StartSurvey): Step[] {
  return [...groupBy(formerContainers, ({ project = '' }) => project)].map(([project, containers]) => ({
    kind: 'stop',
    causes: [{ kind: 'former-project', project }],
    containers,
  }))
}

/** `removeAll` is Compose's --remove-orphans. Without it, nothing goes that holds data or that the user may still want. */
export function orphanSteps(facts: SiteFacts, survey: StartSurvey, removeAll: boolean): OrphansStep[] {
  const { project, loaded } = facts.identity
  if (removeAll || isOn(project.settings, 'COMPOSE_REMOVE_ORPHANS'))
    return orphansStep({ remove: survey.strays, keep: [], placeholders: [] })
  if (isOn(project.settings, 'COMPOSE_IGNORE_ORPHANS')) return []
  const orphans = survey.strays.filter(({ id, role }) => role === 'replica' && !survey.fromOtherFiles.includes(id))
  const dataOf = ({ volumes }: Container): DataStore[] =>
    survey.stores.filter(({ kind, source }) => kind === 'anonymous' && volumes.includes(source))
  const neededNames = Object.values(loaded?.model?.services ?? {}).map(({ container_name }) => container_name)
  const remove = orphans.filter((each) => dataOf(each).length === 0 || neededNames.includes(each.name))
  const keep = orphans.filter((each) => !remove.includes(each) && isAlive(each))
  return orphansStep({ remove, keep, placeholders: placeholdersFor(facts, remove.flatMap(dataOf)) })
}

/** Compose gives a new container new anonymous volumes, and would leave the data behind in the old ones. */
export function reattachSteps(
  facts: SiteFacts,
  { stores, imageVolumes }: StartSurvey,
  model: Model | undefined,
): ReattachStep[] {
  const { identity, live } = facts
  if (!model || identity.provisional) return []
  const replicas = replicasByService(live.containers)
  const containerOf = ({ mount }: DataStore): Container | undefined =>
    mount && replicas.get(mount.service)?.find(({ replica }) => replica === mount.replica)
  const isDetached = (store: DataStore): boolean => {
    const { mount, inUse } = store
    const service = mount && model.services[mount.service]
    if (!service || inUse || mount.replica > replicaCount(service)) return false
    if (service.tmpfs?.some((each) => each.split(':')[0] === mount.path)) return false
    const listed = service.volumes?.find(({ target }) => target === mount.path)
    if (listed) return listed.type === 'volume' && !listed.source
    // A container is replaced only for a path that its successor may mount, as after a return from another branch.
    return !containerOf(store) || (imageVolumes.get(mount.service)?.includes(mount.path) ?? true)
  }
  const present = stores.filter(({ project, state }) => project === identity.name && state === 'present')
  const latest = uniqueBy(present, ({ name }) => name)
  const detached = latest.filter(isDetached)
  if (detached.length === 0) return []
  const containers = unique(detached.flatMap((store) => containerOf(store) ?? []))
  const held = latest.filter((store) => store.inUse && containers.some((each) => each === containerOf(store)))
  const causes: Cause[] = [{ kind: 'detached-data', stores: detached.map(({ name }) => name) }]
  return [{ kind: 'reattach', causes, containers, placeholders: placeholdersFor(facts, [...detached, ...held]) }]
}

/** The containers that these steps stop. */
export function stoppedBy(steps: Step[]): Container[] {
  return steps.flatMap((step) =>
    step.kind === 'stop' ? step.containers : step.kind === 'orphans' ? [...step.keep, ...step.remove] : [],
  )
}

function orphansStep(step: Omit<OrphansStep, 'kind' | 'causes'>): OrphansStep[] {
  const services = unique([...step.remove, ...step.keep].map(({ service }) => service))
  return services.length > 0 ? [{ kind: 'orphans', causes: [{ kind: 'orphans', services }], ...step }] : []
}

export function placeholdersFor({ identity: { name = '', project } }: SiteFacts, stores: DataStore[]): HolderRequest[] {
  const mounts = stores.flatMap(({ mount, source }) => (mount ? [{ ...mount, source }] : []))
  return [...groupBy(mounts, ({ service, replica }) => `${service}-${replica}`)].map(([container, group]) => {
    const labels = {
      project: name,
      service: group[0]?.service,
      'container-number': group[0]?.replica,
      oneoff: 'False',
      'config-hash': PLACEHOLDER_HASH,
      'project.working_dir': dirname(project.files.loaded[0] ?? ''),
      'project.config_files': project.files.loaded.join(),
    }
    return {
      name: `${name}-${container}`,
      labels: Object.fromEntries(Object.entries(labels).map(([key, value]) => [LABEL + key, String(value)])),
      mounts: group.map(({ source, path }) => ({ type: 'volume', source, target: path })),
    }
  })
}
