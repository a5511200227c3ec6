import type { SiteFacts } from '../../site/facts.js'
import type { Run } from '../run.js'

/** Lets the containers of `compose run` go on that a killed copy has left paused. Compose never touches those. */
export async function unpauseRuns({ engine }: Run, { live, stored }: SiteFacts): Promise<void> {
  const left = live.containers.filter(
    ({ id, role, state }) => role === 'one-off' && state === 'paused' && stored.record.stoppedContainers?.includes(id),
  )
  for (const { id } of left) await engine.request('POST', `/containers/${id}/unpause`)
}
