import { captureDocker, type Target } from '../../docker/cli.js'
import { isAlive, stopContainer } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import { SitectlError } from '../../lib/errors.js'
import { groupBy } from '../../lib/lists.js'
import { linesOf } from '../../lib/text.js'
import type { Run } from '../run.js'
import type { StopStep } from './step.js'

/** Each connection costs a process. Beyond this many, one `docker stop` is cheaper. */
const MOST_CONNECTIONS = 3
/** How many containers one `docker stop` works on at a time. */
const STOPS_PER_PROCESS = 50

export async function runStop({ site }: Run, { containers }: Pick<StopStep, 'containers'>): Promise<undefined> {
  const ids = containers.filter(isAlive).map(({ id }) => id)
  const batches = groupBy(ids, (id) => Math.floor(ids.indexOf(id) / STOPS_PER_PROCESS))
  // A connection carries one request at a time, and each container may take many seconds.
  await Promise.all(
    ids.length <= MOST_CONNECTIONS
      ? ids.map((id) => withEngine(site.checkout, (engine) => stopContainer(engine, id)))
      : [...batches.values()].map((batch) => stopTogether(site.checkout, batch)),
  )
}

async function stopTogether(target: Target, ids: string[]): Promise<void> {
  const { ok, stderr } = await captureDocker(target, ['stop', ...ids])
  target.signal?.throwIfAborted()
  const said = linesOf(stderr)
  // One that has been removed meanwhile is stopped too.
  if (ok || (said.length > 0 && said.every((line) => /no such container/i.test(line)))) return
  throw new SitectlError('Docker could not stop every container.', { code: 'DockerRefused', details: said })
}
