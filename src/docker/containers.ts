import { groupBy, unique } from '../lib/lists.js'
import type { Engine } from './engine.js'

export const LABEL = 'com.docker.compose.'

export type Health = 'healthy' | 'unhealthy' | 'starting'

export interface Container {
  id: string
  name: string
  project: string | undefined
  service: string
  /** `other` has the project's label but no sign that Compose started it: an older hook runner, or a `docker run`. */
  role: 'replica' | 'one-off' | 'hook' | 'other'
  state: string
  health: Health | undefined
  exitCode: number | undefined
  /** Up for less than a second. */
  young: boolean
  /** No less than how long it has been up, in milliseconds. The list gives that only roughly. */
  upAtMost: number
  /** The name that it was created with, or the id once that names another image. */
  image: string
  imageId: string
  /** What Compose took the image's identity to be. */
  imageLabel: string | undefined
  configHash: string | undefined
  workingDir: string | undefined
  /** The Compose files that it was started from. */
  configFiles: string[]
  /** The services that it was started after. */
  dependsOn: string[]
  /** Its number among the service's containers. */
  replica: number
  ports: PublishedPort[]
  /** Network ids by name. An id is empty until the container has first started. */
  networks: Record<string, string>
  /** Its addresses in those networks, while it runs. */
  addresses: string[]
  mounts: ContainerMount[]
  /** The names of the volumes among them. */
  volumes: string[]
  detail?: ContainerDetail
}

export interface ContainerMount {
  type: string
  /** A volume's name, or a path on the daemon's machine. */
  source: string
  target: string
  read_only: boolean
}

export interface PublishedPort {
  hostIp: string
  hostPort: number
  containerPort: number
  protocol: string
}

/** What only inspecting a container tells. Times are on this machine's clock. */
export interface ContainerDetail {
  createdAt: number
  startedAt: number
  finishedAt: number
  restartCount: number
  outOfMemory: boolean
  startError: string
  lastProbe: { startedAt: number; exitCode: number; output: string } | undefined
}

interface Summary {
  Id: string
  Names: string[] | null
  Image: string
  ImageID: string
  State: string
  Status: string
  Labels: Record<string, string> | null
  Ports: { IP?: string; PublicPort?: number; PrivatePort: number; Type: string }[] | null
  NetworkSettings?: {
    Networks: Record<string, { NetworkID: string; IPAddress?: string; GlobalIPv6Address?: string }> | null
  } | null
  Mounts: { Type: string; Name?: string; Source: string; Destination: string; RW: boolean }[] | null
}

interface Inspection {
  Created: string
  RestartCount: number
  HostConfig: { RestartPolicy?: { Name: string } | null }
  State: {
    Status: string
    ExitCode: number
    Error: string
    OOMKilled: boolean
    StartedAt: string
    FinishedAt: string
    Health?: { Status: Health | 'none' | ''; Log: { Start: string; ExitCode: number; Output: string }[] | null } | null
  }
}

/** A project's containers, or all of the daemon's, in one request. */
export function listContainers(engine: Engine, project?: string): Promise<Container[]> {
  return listMatching(engine, project === undefined ? {} : { label: [`${LABEL}project=${project}`] })
}

/** Those that mount any of these volumes. */
export async function listContainersOn(engine: Engine, volumes: string[]): Promise<Container[]> {
  return volumes.length > 0 ? listMatching(engine, { volume: volumes }) : []
}

/** Adds `detail` to the chosen containers, and drops those that have gone meanwhile. */
export async function withDetail(
  engine: Engine,
  containers: Container[],
  chosen: (container: Container) => boolean,
): Promise<Container[]> {
  const found = await Promise.all(containers.map((each) => (chosen(each) ? inspect(engine, each) : each)))
  return found.filter((container) => container !== undefined)
}

export function replicasByService(containers: Container[]): Map<string, Container[]> {
  return groupBy(
    containers.filter(({ role }) => role === 'replica'),
    ({ service }) => service,
  )
}

/** Whether it has a process, or will have one again by itself. */
export function isAlive({ state }: Container): boolean {
  return ['running', 'paused', 'restarting'].includes(state)
}

/** Gives the container the time to end that it was created with. */
export async function stopContainer(engine: Engine, id: string): Promise<void> {
  await engine.post(`/containers/${id}/stop`)
}

export function removeContainer(engine: Engine, id: string): Promise<void> {
  return engine.remove(`/containers/${id}?force=1`)
}

/** A container that has already ended is left as it is. */
export async function killContainer(engine: Engine, id: string): Promise<void> {
  await engine.request('POST', `/containers/${id}/kill`)
}

async function listMatching(engine: Engine, filters: object): Promise<Container[]> {
  const query = `all=1&filters=${encodeURIComponent(JSON.stringify(filters))}`
  const listed = (await engine.get<Summary[]>(`/containers/json?${query}`)).map(fromSummary)
  const containers = (await engine.isPodman()) ? await completeForPodman(engine, listed) : listed
  return containers.sort((a, b) => (a.name < b.name ? -1 : 1))
}

/** Podman's list has no health, and a state of its own. Only inspecting a container settles those. */
function completeForPodman(engine: Engine, containers: Container[]): Promise<Container[]> {
  return withDetail(
    engine,
    containers,
    ({ project, state }) => project !== undefined && ['running', 'stopped'].includes(state),
  )
}

function fromSummary(summary: Summary): Container {
  const label = (name: string): string | undefined => summary.Labels?.[LABEL + name]
  const exitCode = /^(?:Exited|Restarting) \((-?\d+)\)/.exec(summary.Status)?.[1]
  const networks = Object.entries(summary.NetworkSettings?.Networks ?? {})
  const mounts = (summary.Mounts ?? []).map(({ Type, Name, Source, Destination, RW }) => ({
    type: Type,
    source: Name || Source,
    target: Destination,
    read_only: !RW,
  }))
  return {
    id: summary.Id,
    // A linked container also has names of the form /other/alias.
    name: summary.Names?.find((name) => name.lastIndexOf('/') === 0)?.slice(1) ?? summary.Id.slice(0, 12),
    project: label('project'),
    service: label('service') ?? '',
    role: roleOf(label),
    state: summary.State,
    health: /\((?:health: )?(healthy|unhealthy|starting)\)/.exec(summary.Status)?.[1] as Health | undefined,
    exitCode: exitCode === undefined ? undefined : Number(exitCode),
    young: summary.Status.startsWith('Up Less than a second'),
    upAtMost: upAtMost(summary.Status),
    addresses: networks.flatMap(([, each]) => [each.IPAddress || [], each.GlobalIPv6Address || []].flat()).sort(),
    image: summary.Image,
    imageId: summary.ImageID,
    imageLabel: label('image'),
    configHash: label('config-hash'),
    workingDir: label('project.working_dir'),
    // A path may hold a comma, but each path starts with a slash.
    configFiles: label('project.config_files')?.split(/,(?=\/|-(?:,|$))/) ?? [],
    // Each is SERVICE:CONDITION:RESTART.
    dependsOn: (label('depends_on') ?? '').split(',').flatMap((each) => each.split(':')[0] || []),
    replica: Number(label('container-number') ?? 1),
    mounts,
    ports: (summary.Ports ?? []).flatMap(({ IP, PublicPort, PrivatePort, Type }) =>
      PublicPort ? [{ hostIp: IP ?? '', hostPort: PublicPort, containerPort: PrivatePort, protocol: Type }] : [],
    ),
    networks: Object.fromEntries(networks.map(([name, { NetworkID }]) => [name, NetworkID])),
    volumes: unique(mounts.flatMap(({ type, source }) => (type === 'volume' ? [source] : []))),
  }
}

function upAtMost(status: string): number {
  const [, count = '', unit] = /^Up (\d+|Less than a|About a) (second|minute)/.exec(status) ?? []
  if (!unit) return Number.POSITIVE_INFINITY
  return ((count === 'Less than a' ? 0 : Number(count) || 1) + 1) * (unit === 'second' ? 1000 : 60_000)
}

function roleOf(label: (name: string) => string | undefined): Container['role'] {
  if (label('hook') !== undefined || label('hook-index') !== undefined) return 'hook'
  if (label('oneoff') === 'True') return 'one-off'
  return label('oneoff') !== undefined || label('config-hash') !== undefined ? 'replica' : 'other'
}

async function inspect(engine: Engine, container: Container): Promise<Container | undefined> {
  const [{ clockOffset }, found] = await Promise.all([
    engine.info(),
    engine.find<Inspection>(`/containers/${container.id}/json`),
  ])
  if (!found) return undefined
  const { State: state } = found
  const time = (text: string): number => Date.parse(text) + clockOffset
  const status = stateOf(found)
  const health = state.Health?.Status
  const probe = state.Health?.Log?.at(-1)
  return {
    ...container,
    state: status,
    health: container.health ?? (status === 'running' && health && health !== 'none' ? health : undefined),
    exitCode: ['exited', 'restarting', 'dead'].includes(status) ? state.ExitCode : undefined,
    detail: {
      createdAt: time(found.Created),
      startedAt: time(state.StartedAt),
      finishedAt: time(state.FinishedAt),
      restartCount: found.RestartCount,
      outOfMemory: state.OOMKilled,
      startError: state.Error,
      lastProbe: probe && { startedAt: time(probe.Start), exitCode: probe.ExitCode, output: probe.Output },
    },
  }
}

/** Podman says `stopped` from the moment that a process ends until it has restarted it or cleaned up. */
function stateOf({ State: { Status, ExitCode }, HostConfig }: Inspection): string {
  if (Status !== 'stopped') return Status
  const policy = HostConfig.RestartPolicy?.Name ?? ''
  const restarts = ['always', 'unless-stopped'].includes(policy) || (policy === 'on-failure' && ExitCode !== 0)
  return restarts ? 'restarting' : 'exited'
}
