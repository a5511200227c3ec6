import { type Container, isAlive, stopContainer } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import type { Run } from '../run.js'
import type { StopStep } from './step.js'

export async function runStop({ site }: Run, { containers }: Pick<StopStep, 'containers'>): Promise<undefined> {
  // A connection carries one request at a time, and each container may take many seconds.
  const stop = ({ id }: Container): Promise<void> => withEngine(site.checkout, (engine) => stopContainer(engine, id))
  await Promise.all(containers.filter(isAlive).map(stop))
}
