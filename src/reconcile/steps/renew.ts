import type { Run } from '../run.js'
import { runReattach } from './reattach.js'
import type { RenewStep } from './step.js'

/** Compose can only renew all of a container's anonymous volumes. So the container goes, and a placeholder keeps its data. */
export async function runRenew(run: Run, step: RenewStep): Promise<undefined> {
  await runReattach(run, step)
  // One that another container still has through volumes_from is refused, and does no harm.
  for (const name of step.volumes) await run.engine.request('DELETE', `/volumes/${name}`)
}
