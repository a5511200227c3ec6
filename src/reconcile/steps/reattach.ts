import { removeContainer } from '../../docker/containers.js'
import { createHolder } from '../../docker/holders.js'
import type { Run } from '../run.js'
import type { ReattachStep } from './step.js'
import { runStop } from './stop.js'

/** Compose takes each placeholder for its service's outdated container, and hands its volumes on to the new one. */
export async function runReattach(
  run: Run,
  { containers, placeholders }: Pick<ReattachStep, 'containers' | 'placeholders'>,
): Promise<undefined> {
  await runStop(run, { containers })
  for (const { id } of containers) await removeContainer(run.engine, id)
  for (const placeholder of placeholders) await createHolder(run.engine, placeholder)
}
