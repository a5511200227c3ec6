import { composeAbilities } from '../../compose/abilities.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { isLocalDaemon, sharesHostPorts } from '../../docker/machine.js'
import { describeNetworks } from '../../docker/resources.js'
import { findNameClashes, type NameClash } from '../../site/clashes/names.js'
import {
  choicesOf,
  findPortClashes,
  type HeldPort,
  keyOf,
  portsHeldBy,
  type WantedPort,
  wantedPorts,
} from '../../site/clashes/ports.js'
import { findEditedSubnets, findSubnetClashes, fixedSubnets, networksUsed } from '../../site/clashes/subnets.js'
import { isWantedReplica } from '../../site/health/health.js'
import { stoppedBy } from '../plan/preparation.js'
import type { Blocker, Subject } from './blocker.js'

export async function portBlockers(subject: Subject): Promise<Blocker[]> {
  const ports = wantedPorts(subject.model)
  const clashes = findPortClashes(ports, await heldPorts(subject, ports), subject.wanted.oneShots)
  const move = clashes.length > 0 && (await portsMayMove(subject))
  return clashes.filter(({ holder }) => !move || holder.kind === 'service').map((clash) => ({ kind: 'port', ...clash }))
}

/** What will still be held when the services start: by containers, and of these ports also by programs. */
export async function heldPorts(subject: Subject, ports: WantedPort[]): Promise<HeldPort[]> {
  const stopped = new Set(stoppedBy(subject.steps).map(({ id }) => id))
  const staying = bystanders(subject).filter(({ id }) => !stopped.has(id))
  return [...portsHeldBy(staying), ...(await heldByProcesses(subject, ports))]
}

/** Where nobody watches, or others rely on the declared port, a site on another one would only seem to work. */
export async function portsMayMove({ identity: { project }, wanted }: Subject): Promise<boolean> {
  const isCi = !/^(|0|false)$/i.test(project.env.CI ?? '')
  return !isCi && !wanted.definition.fixed_ports && (await isLocalDaemon(project))
}

export function nameBlockers(subject: Subject): Blocker[] {
  const { identity, model, live, steps } = subject
  const removed = new Set(steps.flatMap((step) => (step.kind === 'orphans' ? step.remove : [])).map(({ id }) => id))
  const others = bystanders(subject).filter(({ id }) => !removed.has(id))
  // A container that exists needs no name. A container_name that another project has is moved.
  const needsName = ({ service, project }: NameClash): boolean =>
    model.services[service]?.container_name === undefined
      ? !live.containers.some((each) => each.service === service)
      : project === model.name
  return findNameClashes(model, identity.project.settings, others)
    .filter(needsName)
    .map((clash) => ({ kind: 'container-name', ...clash }))
}

export async function subnetBlockers({ identity, engine, model }: Subject): Promise<Blocker[]> {
  if (networksUsed(model).flatMap(fixedSubnets).length === 0) return []
  const networks = await describeNetworks(engine)
  const edited = findEditedSubnets(model, networks)
  const recreates = edited.length > 0 && (await composeAbilities(identity.project)).recreatesNetworks
  return [
    ...findSubnetClashes(model, networks)
      .filter(({ other }) => other.project === model.name)
      .map((clash): Blocker => ({ kind: 'subnet', ...clash })),
    ...edited
      .filter(({ network }) => !(recreates && network.configHash))
      .map((each): Blocker => ({ kind: 'edited-subnet', ...each })),
  ]
}

/** The containers that Compose will neither keep as a service's own nor replace. */
function bystanders({ model, live }: Subject): Container[] {
  return [...live.otherContainers, ...live.containers.filter((container) => !isWantedReplica(container, model))]
}

/** Docker binds each published port on the host too, so a busy port counts only if no container has it. */
async function heldByProcesses({ identity, engine, live }: Subject, ports: WantedPort[]): Promise<HeldPort[]> {
  const published = new Set(portsHeldBy([...live.containers, ...live.otherContainers]).map(keyOf))
  // Between two attempts, a container that keeps crashing lists no ports.
  const restarting = new Set(
    live.containers.filter(({ state }) => state === 'restarting').map(({ service }) => service),
  )
  const busy: HeldPort[] = []
  for (const wanted of ports.filter(({ service }) => !restarting.has(service))) {
    for (const port of choicesOf(wanted).filter((each) => !published.has(keyOf(each)))) {
      const { isPortBusy } = await import('../../site/clashes/host-ports.js')
      // One free port of a range is enough.
      if (!(await isPortBusy(port))) break
      busy.push({ ...port, holder: { kind: 'process' } })
    }
  }
  if (busy.length === 0 || !(await sharesHostPorts(identity.project, engine))) return []
  // The observation may be older than a container, or leave out those that a reset is about to remove.
  const publishedNow = new Set(portsHeldBy(await listContainers(engine)).map(keyOf))
  return busy.filter((port) => !publishedNow.has(keyOf(port)))
}
