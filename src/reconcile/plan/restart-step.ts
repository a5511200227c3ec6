import { unique } from '../../lib/lists.js'
import type { RemedyReason } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { ReconcileOptions, Step } from '../steps/step.js'
import { commandFor, plainUp } from './commands.js'
import { unreadyServices } from './conditions.js'
import { type Remedy, remediesFor, remedyCauses, servicesToGet } from './remedies.js'

/** Services could keep making each other's restart due. */
const MOST_RESTART_STEPS = 3

const MADE_DUE_BY_A_START: RemedyReason['kind'][] = ['mount-replaced', 'mount-edited', 'new-address', 'lost-namespace']

/** What the up step has made due itself, as by giving a service another address. */
export function restartSteps(observation: Observation, options: ReconcileOptions, done: Step[]): Step[] {
  const remedies = restartsDue(observation)
  if (remedies.length === 0 || done.filter(({ kind }) => kind === 'restart').length >= MOST_RESTART_STEPS) return []
  const { project } = observation.identity
  const recreated = servicesToGet('recreate', remedies)
  const restarted = unique(remedies.map(({ service }) => service)).filter((service) => !recreated.includes(service))
  const list = [
    ...commandFor(project, ['up', '-d', '--no-deps', '--force-recreate'], recreated),
    // Not `restart`, which runs no hooks in some versions.
    ...commandFor(project, ['stop'], restarted),
    ...commandFor(project, ['up', '-d', '--no-deps', '--no-recreate'], restarted),
  ]
  return [
    {
      kind: 'restart',
      causes: remedyCauses(remedies),
      commands: { ...plainUp(observation, false), list },
      hooks: [],
      observation,
      options,
    },
  ]
}

/** A one-shot runs again last, when all that it needs is ready. Its changed files are left for the next up. */
export function restartsDue(observation: Observation): Remedy[] {
  const remedies = remediesFor(observation)
  const restarts = remedies.filter(({ reason }) => reason && MADE_DUE_BY_A_START.includes(reason.kind))
  if (restarts.length > 0 || unreadyServices(observation).length > 0) return restarts
  return remedies.filter(({ reason }) => reason?.kind === 'dependency-restarted')
}
