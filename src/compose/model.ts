import { unique } from '../lib/lists.js'
import { isOn } from './project.js'

/** The parts of `docker compose config --format json` that sitectl reads. Paths are absolute. */
export interface Model {
  name: string
  services: Record<string, Service>
  volumes?: Record<string, Resource>
  networks?: Record<string, NetworkResource>
  secrets?: Record<string, FileResource>
  configs?: Record<string, FileResource>
}

export interface Service {
  image?: string
  container_name?: string
  build?: Build
  pull_policy?: string
  profiles?: string[]
  provider?: object
  scale?: number
  deploy?: { replicas?: number; [key: string]: unknown }
  use_api_socket?: boolean
  models?: object
  depends_on?: Record<string, Dependency>
  environment?: Record<string, string | null>
  healthcheck?: { test?: string[]; disable?: boolean }
  ports?: PortMapping[]
  volumes?: Mount[]
  tmpfs?: string[]
  volumes_from?: string[]
  secrets?: FileReference[]
  configs?: FileReference[]
  networks?: Record<string, { aliases?: string[]; ipv4_address?: string; ipv6_address?: string } | null>
  dns?: string[]
  extra_hosts?: string[]
  network_mode?: string
  ipc?: string
  pid?: string
  links?: string[]
  restart?: string
  user?: string
  ulimits?: Record<string, number | object>
  memswap_limit?: string
  blkio_config?: Record<string, number | object[]>
  cap_add?: string[]
  cap_drop?: string[]
  group_add?: (string | number)[]
  entrypoint?: string[] | null
  command?: string[] | null
  label_file?: string[]
  post_start?: object[]
  pre_start?: { command?: string[]; image?: string }[]
}

export interface Build {
  context?: string
  dockerfile?: string
  dockerfile_inline?: string
  target?: string
  args?: Record<string, string | null>
  additional_contexts?: Record<string, string>
  secrets?: FileReference[]
}

export interface Dependency {
  condition: 'service_started' | 'service_healthy' | 'service_completed_successfully'
  required?: boolean
}

export interface PortMapping {
  target: number
  published?: string
  host_ip?: string
  protocol?: string
}

export interface Mount {
  type: string
  source?: string
  target: string
  read_only?: boolean
  bind?: { create_host_path?: boolean }
}

export interface FileReference {
  source: string
  target?: string
}

export interface Resource {
  name: string
  external?: boolean
  driver?: string
  driver_opts?: Record<string, string>
  labels?: Record<string, string>
}

export interface NetworkResource extends Resource {
  internal?: boolean
  enable_ipv6?: boolean
  ipam?: { driver?: string; config?: { subnet?: string }[] }
}

export interface FileResource {
  file?: string
  environment?: string
  content?: string
}

export interface HostMount {
  path: string
  readOnly: boolean
}

export const NAMESPACE_KEYS = ['network_mode', 'ipc', 'pid'] as const

export function imageName(model: Model, service: string, settings: NodeJS.ProcessEnv = {}): string {
  return model.services[service]?.image ?? `${model.name}${nameSeparator(settings)}${service}`
}

/** Every image that `up` needs: those of services, of their hooks and of image mounts. */
export function imagesUsed(model: Model, settings: NodeJS.ProcessEnv): string[] {
  return unique(
    Object.entries(model.services).flatMap(([name, service]) => [
      ...(service.provider ? [] : [imageName(model, name, settings)]),
      ...(service.pre_start ?? []).flatMap((hook) => hook.image ?? []),
      ...mountSources(service, 'image'),
    ]),
  )
}

/** What the Compose files have a service run. The image may add to it. */
export function commandWords({ entrypoint, command }: Service): string[] {
  return [entrypoint ?? [], command ?? []].flat()
}

export function replicaCount(service: Service): number {
  return service.provider ? 0 : (service.scale ?? service.deploy?.replicas ?? 1)
}

export function mountSources(service: Service, type: 'bind' | 'volume' | 'image'): string[] {
  return (service.volumes ?? []).flatMap((mount) => (mount.type === type && mount.source ? [mount.source] : []))
}

/** The keys of the named volumes that the model's services mount. */
export function mountedVolumeKeys(model: Model): string[] {
  const running = Object.values(model.services).filter((service) => replicaCount(service) > 0)
  return unique(running.flatMap((service) => mountSources(service, 'volume')))
}

/** The host files behind a service's secrets or configs. */
export function backingFiles(model: Model, service: Service, kind: 'secrets' | 'configs'): string[] {
  return (service[kind] ?? []).flatMap(({ source }) => model[kind]?.[source]?.file ?? [])
}

/** All that a service's containers see of the host: binds, secrets and configs. */
export function hostMounts(model: Model, service: Service): HostMount[] {
  const files = [...backingFiles(model, service, 'secrets'), ...backingFiles(model, service, 'configs')]
  const binds = (service.volumes ?? []).flatMap(({ type, source, read_only }) =>
    type === 'bind' && source ? [{ path: source.replace(/(?<=.)\/+$/, ''), readOnly: read_only === true }] : [],
  )
  return [...binds, ...files.map((path) => ({ path, readOnly: true }))]
}

/** The host paths that any of the model's services mounts. */
export function mountedHostPaths(model: Model | undefined): string[] {
  if (!model) return []
  return Object.values(model.services).flatMap((service) => hostMounts(model, service).map(({ path }) => path))
}

/** The services whose container this one joins or takes volumes from, by the key that says so. */
export function sharedServices(service: Service): { key: string; service: string }[] {
  const namespaces = NAMESPACE_KEYS.flatMap((key) =>
    service[key]?.startsWith('service:') ? [{ key, service: service[key].slice('service:'.length) }] : [],
  )
  const volumes = (service.volumes_from ?? []).filter((source) => !source.startsWith('container:'))
  return [...namespaces, ...volumes.map((source) => ({ key: 'volumes_from', service: source.replace(/:.*/, '') }))]
}

/** Whether `up` may pull or build this service's image although it exists. */
export function refreshesImage({ pull_policy }: Service): boolean {
  return pull_policy !== undefined && !['never', 'missing', 'if_not_present'].includes(pull_policy)
}

/** The model with only the services that these profiles make active. */
export function activePart(whole: Model, chosen: string[]): Model {
  const isActive = ({ profiles = [] }: Service): boolean =>
    profiles.length === 0 || chosen.includes('*') || profiles.some((name) => chosen.includes(name))
  return { ...whole, services: Object.fromEntries(Object.entries(whole.services).filter(([, each]) => isActive(each))) }
}

/** The model with only these services and all that they depend on. */
export function selectedPart(whole: Model, services: string[]): Model {
  const chosen = new Set(services)
  // Iterating a Set reaches what is added to it.
  for (const name of chosen) for (const next of Object.keys(whole.services[name]?.depends_on ?? {})) chosen.add(next)
  return { ...whole, services: Object.fromEntries(Object.entries(whole.services).filter(([name]) => chosen.has(name))) }
}

/** The model with only the services that run one of these images. */
export function servicesUsing(whole: Model, images: string[], settings: NodeJS.ProcessEnv): Model {
  const using = Object.entries(whole.services).filter(([name]) => images.includes(imageName(whole, name, settings)))
  return { ...whole, services: Object.fromEntries(using) }
}

/** What Compose puts between the parts of an image's or a container's name. */
export function nameSeparator(settings: NodeJS.ProcessEnv): string {
  return isOn(settings, 'COMPOSE_COMPATIBILITY') ? '_' : '-'
}
