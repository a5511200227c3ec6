import { removeContainer } from '../../docker/containers.js'
import type { Run } from '../run.js'
import { runReattach } from './reattach.js'
import type { OrphansStep } from './step.js'
import { runStop } from './stop.js'

export async function runOrphans(run: Run, step: OrphansStep): Promise<undefined> {
  await runStop(run, { containers: [...step.keep, ...step.remove] })
  await runReattach(run, { containers: [], placeholders: step.placeholders })
  for (const { id } of step.remove) await removeContainer(run.engine, id)
}
