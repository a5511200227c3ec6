import { statSync } from 'node:fs'
import { dirname, relative } from 'node:path'
import { backingFiles, type Model, type Service } from '../../compose/model.js'
import { type Container, type ContainerDetail, withDetail } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { unique } from '../../lib/lists.js'
import { abridge, commandText } from '../../lib/text.js'
import type { Observation } from '../../reconcile/observe/observe.js'

/**
 * Says which services still run with a secret or config file that has been edited after `since`. Restarting them is
 * the user's choice: a database, for one, does not take a new password from its file.
 */
export async function editedFilesWarning(
  engine: Engine,
  { wanted: { model, key }, live }: Observation,
  since: number,
): Promise<string | undefined> {
  if (!model) return undefined
  const editsFor = ({ role, state, service }: Container): { file: string; at: number }[] =>
    (role === 'replica' && state === 'running' ? mountedFiles(model, model.services[service] ?? {}) : [])
      .map((file) => ({ file, at: lastChangeOf(file) ?? 0 }))
      .filter(({ at }) => at > since)
  const suspects = await withDetail(
    engine,
    live.containers.filter((each) => editsFor(each).length > 0),
    () => true,
  )
  const missed = suspects.flatMap((container) => {
    const { detail, service } = container
    return editsFor(container).flatMap(({ file, at }) =>
      detail && startedBefore(detail, at) ? [{ service, file }] : [],
    )
  })
  if (missed.length === 0) return undefined
  const services = unique(missed.map(({ service }) => service))
  const files = abridge(unique(missed.map(({ file }) => relative(key.dir, file))))
  return `${files} changed after ${abridge(services)} started. To apply that: ${commandText(['sitectl', 'compose', 'restart', ...services])}`
}

export function mountedFiles(model: Model, service: Service): string[] {
  return [...backingFiles(model, service, 'secrets'), ...backingFiles(model, service, 'configs')]
}

export function lastChangeOf(file: string): number | undefined {
  try {
    const { mtimeMs, ctimeMs } = statSync(file)
    // A file that was moved into place keeps its old time, but changes its folder. A chmod changes neither.
    return Math.min(ctimeMs, Math.max(mtimeMs, statSync(dirname(file)).mtimeMs))
  } catch {
    return undefined
  }
}

export function startedBefore({ startedAt }: ContainerDetail, changedAt: number): boolean {
  return Math.floor(changedAt) > startedAt
}
