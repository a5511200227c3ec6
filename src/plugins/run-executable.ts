import { handOver } from '../docker/pass-through.js'
import { messageOf } from '../lib/errors.js'
import { bundledCandidates, installedCandidates } from './candidates.js'
import { loadEach } from './list.js'
import { brokenPluginError, type Candidate, likelyName } from './plugin.js'

/** As in the Go sitectl, it gets the arguments, the working directory and the environment unchanged. */
export function runExecutable(executable: Candidate, args: string[]): Promise<number> {
  return handOver({ dir: process.cwd(), env: process.env }, executable.path, args).catch((error: unknown) => {
    throw brokenPluginError(executable, `it cannot be run: ${messageOf(error)}`)
  })
}

/** Whether a plugin that comes earlier in the look-up has its name. */
export async function isHidden(executable: Candidate): Promise<boolean> {
  const earlier = await loadEach([...installedCandidates(), ...bundledCandidates()])
  return earlier.some(({ name }) => name === likelyName(executable))
}
