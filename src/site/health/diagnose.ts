import type { Model } from '../../compose/model.js'
import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { lastLogLines } from '../../docker/logs.js'
import { shortPath } from '../../lib/files.js'
import { linesOf } from '../../lib/text.js'
import type { Site } from '../site.js'
import { type HealthReason, isFine, type ServiceHealth } from './health.js'
import type { KnownCause } from './known-causes.js'
import { findRootCauses, type RootCauses } from './root-cause.js'
import { secretMask } from './secret-values.js'
import type { HealthView } from './watcher.js'

const LOG_LINES = 15
const LONGEST_LINE = 500
const MOST_EXPLAINED = 3

/** What a service's container has to say, with secrets masked. */
export interface Evidence {
  root: ServiceHealth
  probe?: { exitCode: number; lines: string[] }
  /** Absent where the container never ran. */
  logs?: string[]
  causes: KnownCause[]
}

export interface Diagnosis extends RootCauses {
  services: ServiceHealth[]
  /** For the worst roots. */
  evidence: Evidence[]
  /** Roots that are as badly off, but are only named. */
  unexplained: string[]
  /** The services that wait for any of those. */
  blocked: string[]
  /** What the definition lists under `one_shots`, and where it does so. */
  oneShots: { listed: string[]; file: string | undefined; plugin: string | undefined; isLocked: boolean }
}

export interface DiagnosisSubject {
  site: Site
  engine: Engine
  model: Model
}

/** Finds the services at the root of a failure. A container that stopped before `since` is no evidence. */
export async function diagnose(
  subject: DiagnosisSubject,
  view: HealthView,
  since = Number.NEGATIVE_INFINITY,
): Promise<Diagnosis> {
  const { site, engine, model } = subject
  const mask = secretMask(site, model)
  const services = await Promise.all(
    view.services.map((each) => (isFine(each) ? each : refine(engine, each, since, mask))),
  )
  const { roots, blockedBy } = findRootCauses(model, services)

  // What was never started matters only when nothing worse explains it.
  const worst = roots.filter(({ status }) => status === roots[0]?.status)
  const names = worst.map(({ service }) => service)
  const shown = (line: string): string => mask(line).slice(0, LONGEST_LINE)
  return {
    roots,
    blockedBy,
    services,
    evidence: await Promise.all(worst.slice(0, MOST_EXPLAINED).map((root) => evidenceOf(subject, root, shown))),
    unexplained: names.slice(MOST_EXPLAINED),
    blocked: [...blockedBy].flatMap(([name, blockers]) =>
      blockers.some((each) => names.includes(each)) ? [name] : [],
    ),
    oneShots: {
      listed: site.definition.one_shots ?? [],
      file: site.source && shortPath(site.checkout.dir, site.source),
      plugin: site.plugin,
      isLocked: site.locked !== undefined,
    },
  }
}

/** Engines word this in several ways; each has the host's address first. */
export function takenPortIn(error: string): number | undefined {
  if (!/port is already allocated|address already in use|Only one usage of each socket/.test(error)) return undefined
  const port = /(?:\d+\.\d+\.\d+\.\d+|\]|::):(\d+)/.exec(error)?.[1]
  return port === undefined ? undefined : Number(port)
}

async function refine(
  engine: Engine,
  judged: ServiceHealth,
  since: number,
  mask: (text: string) => string,
): Promise<ServiceHealth> {
  const [inspected] = judged.container ? await withDetail(engine, [judged.container], ({ detail }) => !detail) : []
  if (!inspected?.detail) return judged
  const health = { ...judged, container: inspected }
  const { startError, finishedAt, outOfMemory } = inspected.detail
  if (inspected.state === 'running') return health
  if (startError) return { ...health, status: 'failed', reason: await explainStartError(engine, startError, mask) }
  if (health.status !== 'failed') return health
  if (inspected.state === 'exited' && finishedAt < since)
    return { ...health, status: 'absent', reason: { kind: 'not-started' } }
  return outOfMemory ? { ...health, reason: { kind: 'exited', code: inspected.exitCode, outOfMemory } } : health
}

async function explainStartError(engine: Engine, error: string, mask: (text: string) => string): Promise<HealthReason> {
  const port = takenPortIn(error)
  if (port === undefined) return { kind: 'start-error', error: mask(error) }
  const holdsPort = ({ ports }: Container): boolean => ports.some(({ hostPort }) => hostPort === port)
  const holder = (await listContainers(engine)).find(holdsPort)
  return { kind: 'port-taken', port, holder: holder && { name: holder.name, project: holder.project } }
}

async function evidenceOf(
  subject: DiagnosisSubject,
  root: ServiceHealth,
  shown: (line: string) => string,
): Promise<Evidence> {
  const { container, status, reason } = root
  if (!container || status === 'absent' || reason.kind === 'port-taken') return { root, causes: [] }
  const startError = container.detail?.startError
  const probe = container.state === 'running' ? container.detail?.lastProbe : undefined
  const logs = startError ? undefined : await lastLogLines(subject.engine, container.id, LOG_LINES)
  const output = [startError, probe?.output, ...(logs ?? [])].join('\n')
  const { findKnownCauses } = await import('./known-causes.js')
  return {
    root,
    probe: probe && { exitCode: probe.exitCode, lines: linesOf(probe.output).slice(-LOG_LINES).map(shown) },
    logs: logs?.map(shown),
    causes: await findKnownCauses(subject, { service: root.service, container, output }),
  }
}
