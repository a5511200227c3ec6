import type { Model } from '../../compose/model.js'
import { type Container, listContainers, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { lastLogLines } from '../../docker/logs.js'
import { abridge, commandText, linesOf } from '../../lib/text.js'
import type { Site } from '../site.js'
import { onProbation } from './certainty.js'
import { assessHealth, oneShotsOf, type ServiceHealth } from './health.js'
import { findRootCauses, type RootCauses } from './root-cause.js'
import { secretMask } from './secret-values.js'

const LOG_LINES = 15
const LONGEST_LINE = 500
const MOST_EXPLAINED = 3

export interface Diagnosis extends RootCauses {
  services: ServiceHealth[]
  /** "db: exited with code 3" for the first root; absent when all is well. */
  headline: string | undefined
  details: string[]
  advice: string[]
}

/** Finds the services at the root of a failure. A container that stopped before `since` is no evidence. */
export async function diagnose(
  site: Site,
  engine: Engine,
  model: Model,
  since = Number.NEGATIVE_INFINITY,
): Promise<Diagnosis> {
  const at = Date.now()
  // Only inspecting a container that has no healthcheck shows whether it is between two crashes.
  const isSuspect = ({ state, health }: Container): boolean => state !== 'running' || health !== 'healthy'
  const containers = await withDetail(engine, await listContainers(engine, model.name), isSuspect)
  const restarted = containers.filter(({ detail }) => detail?.restartCount)
  const assessed = assessHealth({ model, oneShots: oneShotsOf(model, site.definition.one_shots), containers, at })
  const services = await Promise.all(assessed.map((each) => refine(engine, onProbation(each, restarted, at), since)))
  const { roots, blockedBy } = findRootCauses(model, services)

  // What was never started matters only when nothing worse explains it.
  const telling = roots.filter(({ status }) => status === roots[0]?.status)
  const shown = telling.slice(0, MOST_EXPLAINED)
  const mask = secretMask(site, model)
  const evidence = await Promise.all(shown.map((root) => evidenceOf(engine, root)))
  const blocked = [...blockedBy].filter(([, blockers]) => telling.some(({ service }) => blockers.includes(service)))
  const others = telling.slice(MOST_EXPLAINED).map(({ service }) => service)
  const details = [
    ...shown.flatMap((root, index) => [...(index > 0 ? [headlineOf(root)] : []), ...(evidence[index] ?? [])]),
    ...(others.length > 0 ? [`Not ready either: ${abridge(others)}`] : []),
    ...(blocked.length > 0 ? [`Blocked by this: ${abridge(blocked.map(([name]) => name))}`] : []),
  ]
  return {
    roots,
    blockedBy,
    services,
    headline: roots[0] && mask(headlineOf(roots[0])),
    details: details.map((line) => mask(line).slice(0, LONGEST_LINE)),
    advice: shown.flatMap(adviceFor),
  }
}

function headlineOf({ service, summary }: ServiceHealth): string {
  return `${service}: ${summary}`
}

async function refine(engine: Engine, health: ServiceHealth, since: number): Promise<ServiceHealth> {
  const { container } = health
  if (!container?.detail || container.state === 'running') return health
  const { startError, finishedAt, outOfMemory } = container.detail
  if (startError) return { ...health, status: 'failed', summary: await explainStartError(engine, startError) }
  if (health.status !== 'failed') return health
  if (container.state === 'exited' && finishedAt < since) return { ...health, status: 'absent', summary: 'not started' }
  return outOfMemory ? { ...health, summary: `${health.summary} (out of memory)` } : health
}

async function explainStartError(engine: Engine, error: string): Promise<string> {
  const port = takenPortIn(error)
  if (port === undefined) return `could not start: ${error}`
  const holder = (await listContainers(engine)).find(({ ports }) => ports.some(({ hostPort }) => hostPort === port))
  if (!holder) return `port ${port} is taken by another program`
  return `port ${port} is taken by the container ${holder.name}${holder.project ? ` of the project ${holder.project}` : ''}`
}

/** Engines word this in several ways; each has the host's address first. */
export function takenPortIn(error: string): number | undefined {
  if (!/port is already allocated|address already in use|Only one usage of each socket/.test(error)) return undefined
  const port = /(?:\d+\.\d+\.\d+\.\d+|\]|::):(\d+)/.exec(error)?.[1]
  return port === undefined ? undefined : Number(port)
}

async function evidenceOf(engine: Engine, { container, status }: ServiceHealth): Promise<string[]> {
  if (!container || status === 'absent' || container.detail?.startError) return []
  const probe = container.state === 'running' ? container.detail?.lastProbe : undefined
  const logs = await lastLogLines(engine, container.id, LOG_LINES)
  const section = (title: string, lines: string[]): string[] => [title, ...lines.map((line) => `  ${line}`)]
  return [
    ...(probe
      ? section(`Last health probe (exit code ${probe.exitCode}):`, linesOf(probe.output).slice(-LOG_LINES))
      : []),
    ...(logs.length > 0
      ? section(`Last log lines of ${container.name}:`, logs)
      : [`${container.name} has logged nothing.`]),
  ]
}

function adviceFor({ service, status, container }: ServiceHealth): string[] {
  if (!container || status === 'absent') return []
  const startError = container.detail?.startError
  if (startError)
    return takenPortIn(startError) ? [`Stop what holds the port, or publish ${service} on another one.`] : []
  if (container.role !== 'replica')
    return [`See the hook's whole log: ${commandText(['docker', 'logs', container.name])}`]
  return [
    ...(container.exitCode === 0 ? [`If ${service} is meant to exit, list it under one_shots in the definition.`] : []),
    `See its whole log: ${commandText(['sitectl', 'compose', 'logs', service])}`,
  ]
}
