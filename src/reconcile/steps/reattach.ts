import { createHolder } from '../../docker/holders.js'
import type { Run } from '../run.js'
import type { ReattachStep } from './step.js'

/** Compose takes each placeholder for its service's outdated container, and hands its volumes on to the new one. */
export async function runReattach(
  { engine }: Run,
  { placeholders }: Pick<ReattachStep, 'placeholders'>,
): Promise<undefined> {
  for (const placeholder of placeholders) await createHolder(engine, placeholder)
}
