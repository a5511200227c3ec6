import { removeContainer } from '../../docker/containers.js'
import { removeNetwork } from '../../docker/resources.js'
import type { Run } from '../run.js'
import { runCommands } from './run-commands.js'
import type { DownStep } from './step.js'

export async function runDown(run: Run, { commands, containers, networks = [] }: DownStep): Promise<undefined> {
  await runCommands(run, commands)
  // Compose overlooks some of its own: hook runners, and `run` containers that are still going.
  await Promise.all(containers.map(({ id }) => removeContainer(run.engine, id)))
  await Promise.all(networks.map(({ id }) => removeNetwork(run.engine, id)))
}
