import type { Command } from '../../lib/text.js'
import type { Observation } from '../observe/observe.js'
import type { Step } from '../steps/step.js'

/** How far the rest of a plan can be foreseen. A definition's own commands may make, change or stop anything. */
export interface Certainty {
  /** The services that Compose will build from today's files. */
  builds: string[]
  /** Compose will start the whole of today's model. */
  starts: boolean
  /** It will, and no command before it could make what is missing now. */
  startsAsIs: boolean
}

const PLAIN_FLAGS =
  'd|-detach|-wait|-wait-timeout[ =]\\d+|-remove-orphans|-force-recreate|-build|-no-build|-quiet-pull|-quiet|q|-no-cache|-ignore-buildable'
const PLAIN_UP = new RegExp(`^docker compose up( -(${PLAIN_FLAGS}))*$`)
const PLAIN_BUILD = new RegExp(`^docker compose (build|pull)( -(${PLAIN_FLAGS}|-pull))*$`)

export function certaintyOf({ identity, wanted: { definition } }: Observation, steps: Step[]): Certainty {
  // Init may also write the variables from which the model is made.
  if (identity.provisional || steps.some((step) => step.kind === 'init' && step.commands.list.length > 0))
    return { builds: [], starts: false, startsAsIs: false }
  const builds = steps.flatMap((step) => (step.kind === 'build' ? [step.services] : []))
  const buildsPlainly = builds.length === 0 || (definition.docker_compose_build ?? []).every(isPlainBuild)
  const starts = steps.some(({ kind }) => kind === 'up') && startsPlainly(definition.docker_compose_up)
  return { builds: buildsPlainly ? builds.flat() : [], starts, startsAsIs: starts && buildsPlainly }
}

/** Whether these up commands come to an `up` of the whole site before they do anything of their own. */
export function startsPlainly(commands: Command[] | undefined): boolean {
  if (!commands) return true
  const first = commands.find((command) => !isPlainBuild(command))
  return first !== undefined && PLAIN_UP.test(textOf(first))
}

export function isPlainBuild(command: Command): boolean {
  return PLAIN_BUILD.test(textOf(command))
}

function textOf(command: Command): string {
  return [command].flat().join(' ').trim().replace(/ +/g, ' ')
}
