import { join } from 'node:path'
import type { Target } from '../docker/cli.js'
import { type Container, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { SitectlError } from '../lib/errors.js'
import { readYaml } from '../lib/yaml-file.js'
import { isFolderReference } from '../plugins/find.js'
import { siteFileSchema } from '../plugins/schema.js'
import { type ContainerIndex, containersOf, indexContainers, projectOf } from '../site/identity/site-containers.js'
import { identifyIfUsing } from '../site/site-files.js'
import { mainUrl, urlsOf } from '../site/urls.js'
import { checkoutOfNone } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { SITE_FILE } from '../state/files.js'
import { isInPlace, knownSites, type SiteEntry } from '../state/known-sites.js'
import { measureSites, type SiteSize } from './site-sizes.js'

/** `down` has no containers. `unknown` means that the daemon did not answer. */
export type SiteState = 'running' | 'starting' | 'degraded' | 'stopped' | 'down' | 'remote' | 'unknown'

export interface KnownSite {
  /** The context's name, else the project's. */
  name: string
  context: string | null
  current: boolean
  project: string | null
  host: string | null
  dir: string
  gone: boolean
  plugin: string | null
  state: SiteState
  running: number
  containers: number
  /** The one that `sitectl url` prints. */
  url: string | null
  urls: string[]
  /** Only with `--size`. A remote site has none. */
  size?: SiteSize | null
}

/** What `list --json` prints. */
export interface SiteList {
  sites: KnownSite[]
  notes: string[]
}

/** Every saved context and every checkout that has been reconciled, from one request to the daemon. */
export async function listSites({
  withSizes = false,
  signal,
}: {
  withSizes?: boolean
  signal?: AbortSignal
}): Promise<SiteList> {
  const config = await readConfig()
  const entries = knownSites(config)
  const target = { ...checkoutOfNone(), signal }
  const isLocal = ({ context }: SiteEntry): boolean => context?.type !== 'remote'
  const listed = entries.some(isLocal) ? await allContainers(target) : []
  const index = listed instanceof SitectlError ? undefined : indexContainers(listed)
  const [sites, sizes] = await Promise.all([
    Promise.all(entries.map((entry) => describe(entry, entries, index, config['current-context'], signal))),
    withSizes ? measureSites(target, entries.filter(isLocal), index) : undefined,
  ])
  return {
    sites: sizes ? sites.map((site, at) => ({ ...site, size: sizes.get(entries[at]) ?? null })) : sites,
    notes:
      listed instanceof SitectlError ? [`${listed.message} The sites' states are unknown; try sitectl doctor.`] : [],
  }
}

async function allContainers(target: Target): Promise<Container[] | SitectlError> {
  return withEngine(target, listContainers).catch((error: unknown) => {
    if (error instanceof SitectlError && !target.signal?.aborted) return error
    throw error
  })
}

async function describe(
  entry: SiteEntry,
  all: SiteEntry[],
  index: ContainerIndex | undefined,
  current: string | undefined,
  signal: AbortSignal | undefined,
): Promise<KnownSite> {
  const { name, dir, context, record } = entry
  const remote = context?.type === 'remote'
  const project = projectOf(entry, index)
  const containers = index ? containersOf(entry, project, index) : []
  const own = await withoutLeftovers(entry, containers, signal)
  return {
    name,
    context: context?.name ?? null,
    current: context !== undefined && context.name === current,
    project: project ?? null,
    host: remote ? (context['ssh-hostname'] ?? null) : null,
    dir,
    gone: !remote && !isInPlace(entry, all),
    plugin: (remote ? undefined : declaredPlugin(dir, record?.plugin)) ?? context?.plugin ?? record?.plugin ?? null,
    state: remote ? 'remote' : index ? stateOf(own) : 'unknown',
    running: own.filter(({ state }) => state === 'running').length,
    containers: own.length,
    url: mainUrl(own, process.env)?.url ?? null,
    urls: urlsOf(containers, process.env).map(({ url }) => url),
  }
}

/** Compose's `stop` and `down` pass over the containers of a profile that is off, and those say nothing of the site. */
async function withoutLeftovers(
  entry: SiteEntry,
  containers: Container[],
  signal: AbortSignal | undefined,
): Promise<Container[]> {
  const services = Object.keys(
    (await identifyIfUsing('profiles', entry, containers, signal))?.loaded?.model?.services ?? {},
  )
  return services.length > 0 ? containers.filter(({ service }) => services.includes(service)) : containers
}

/** Most sites are judged without a model, so a container that exited 0 beside running ones passes for a one-shot. */
function stateOf(containers: Container[]): SiteState {
  if (containers.length === 0) return 'down'
  if (containers.every(({ state }) => state === 'exited' || state === 'created')) return 'stopped'
  const lasting = containers.filter(({ state, exitCode }) => state !== 'exited' || exitCode !== 0)
  if (lasting.some(({ state, health }) => !['running', 'created'].includes(state) || health === 'unhealthy'))
    return 'degraded'
  if (lasting.some(({ health }) => health === 'starting')) return 'starting'
  return lasting.some(({ state }) => state === 'created') ? 'degraded' : 'running'
}

/** One broken sitectl.yaml must not hide the other sites. */
function declaredPlugin(dir: string, recorded: string | undefined): string | undefined {
  try {
    const reference = readYaml(join(dir, SITE_FILE), siteFileSchema)?.plugin
    return reference && isFolderReference(reference) ? (recorded ?? reference) : reference
  } catch (error) {
    if (error instanceof SitectlError) return undefined
    throw error
  }
}
