import { join } from 'node:path'
import { folderName } from '../compose/project.js'
import { type Container, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { SitectlError } from '../lib/errors.js'
import { realPathIfReachable } from '../lib/files.js'
import { groupBy } from '../lib/lists.js'
import { readYaml } from '../lib/yaml-file.js'
import { isFolderReference } from '../plugins/find.js'
import { siteFileSchema } from '../plugins/schema.js'
import { isGone, originsOf } from '../site/identity/folders.js'
import { projectName } from '../site/identity/identify.js'
import { urlsOf } from '../site/urls.js'
import { SITE_FILE } from '../state/checkout.js'
import type { Context } from '../state/context-schema.js'
import { readConfig } from '../state/contexts.js'
import { blankRecord, type CheckoutRecord, readAllRecords } from '../state/record.js'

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
  urls: string[]
}

/** What `list --json` prints. */
export interface SiteList {
  sites: KnownSite[]
  notes: string[]
}

interface Entry {
  dir: string
  context?: Context
  record?: CheckoutRecord
}

/** Every saved context and every checkout that has been reconciled, from one request to the daemon. */
export async function listSites(signal?: AbortSignal): Promise<SiteList> {
  const config = await readConfig()
  const all = readAllRecords()
  const records = new Map(all.filter(({ displaced }) => !displaced).map((record) => [record.dir, record]))
  const saved = config.contexts.map((context): Entry => {
    const typed = context['project-dir']
    if (context.type === 'remote') return { dir: typed, context }
    const dir = realPathIfReachable(typed) ?? typed
    return { dir, context, record: records.get(dir) }
  })
  const named = new Set(saved.map(({ record }) => record))
  const entries: Entry[] = [
    ...saved,
    ...all.flatMap((record) => (named.has(record) ? [] : [{ dir: record.dir, record }])),
  ]

  const listed = entries.some(({ context }) => context?.type !== 'remote') ? await allContainers(signal) : []
  const index = listed instanceof SitectlError ? undefined : indexOf(listed)
  const sites = entries.map((entry) => describe(entry, index, config['current-context']))
  return {
    sites: sites.sort((a, b) => a.name.localeCompare(b.name) || a.dir.localeCompare(b.dir)),
    notes:
      listed instanceof SitectlError ? [`${listed.message} The sites' states are unknown; try sitectl doctor.`] : [],
  }
}

interface Index {
  byProject: Map<string | undefined, Container[]>
  projectByFolder: Map<string | undefined, string | undefined>
}

async function allContainers(signal: AbortSignal | undefined): Promise<Container[] | SitectlError> {
  return withEngine({ dir: process.cwd(), env: process.env, signal }, listContainers).catch((error: unknown) => {
    if (error instanceof SitectlError && !signal?.aborted) return error
    throw error
  })
}

function indexOf(containers: Container[]): Index {
  const replicas = containers.filter(({ role }) => role === 'replica')
  return {
    byProject: groupBy(replicas, ({ project }) => project),
    projectByFolder: new Map(replicas.map(({ workingDir, project }) => [workingDir, project])),
  }
}

function describe({ dir, context, record }: Entry, index: Index | undefined, current: string | undefined): KnownSite {
  const remote = context?.type === 'remote'
  const started = remote || record?.project ? undefined : index?.projectByFolder.get(dir)
  const known = record ?? blankRecord(dir)
  const { name: project } = projectName({
    dir,
    record: known,
    setName: context?.['compose-project-name'],
    modelName: started,
  })
  // Two checkouts can have one project name; the containers say which of them they came from.
  const named = (remote || project === undefined ? [] : index?.byProject.get(project)) ?? []
  const origins = originsOf({ dir, formerDirs: known.formerDirs }, named)
  const own = named.filter(
    ({ workingDir }) => !workingDir || origins[workingDir] === 'ours' || origins[workingDir] === 'moved',
  )
  return {
    name: context?.name ?? project ?? folderName(dir),
    context: context?.name ?? null,
    current: context !== undefined && context.name === current,
    project: project ?? null,
    host: remote ? (context['ssh-hostname'] ?? null) : null,
    dir,
    gone: !remote && (record?.displaced === true || isGone(dir)),
    plugin: (remote ? undefined : declaredPlugin(dir, record?.plugin)) ?? context?.plugin ?? record?.plugin ?? null,
    state: remote ? 'remote' : index ? stateOf(own) : 'unknown',
    running: own.filter(({ state }) => state === 'running').length,
    containers: own.length,
    urls: urlsOf(own, process.env).map(({ url }) => url),
  }
}

/** No model is loaded, so a container that exited 0 beside running ones passes for a one-shot. */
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
