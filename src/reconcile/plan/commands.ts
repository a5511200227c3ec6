import { type ComposeProject, composeCommand } from '../../compose/project.js'
import type { Command } from '../../lib/text.js'
import { unappliedVolumes } from '../../site/data/changed-volumes.js'
import type { SiteFacts } from '../../site/facts.js'
import type { Observation } from '../observe/observe.js'
import type { Commands } from '../steps/step.js'

/** A definition's commands may ask the user, unless Compose would then ask whether to wipe a volume. */
export function definitionCommands(facts: Observation, list: Command[]): Commands {
  const { project } = facts.identity
  const env = { ...project.env, ...facts.wanted.commandEnv }
  return { project: { ...project, env }, list, input: unappliedVolumes(facts).length > 0 ? 'decline' : 'terminal' }
}

/** Init and `first_start` commands, which the definition may give a time limit. */
export function setUpCommands(observation: Observation, list: Command[]): Commands {
  return { ...definitionCommands(observation, list), timeout: observation.wanted.definition.command_timeout }
}

/** sitectl's own `up`. It never has the terminal to ask on. */
export function plainUp(facts: SiteFacts, noBuild: boolean, services: string[] = []): Commands {
  const { project } = facts.identity
  // The plan has dealt with the orphans. Compose would advise --remove-orphans for those that hold data.
  const env = { ...project.env, COMPOSE_IGNORE_ORPHANS: 'true', COMPOSE_REMOVE_ORPHANS: 'false' }
  return {
    project: { ...project, env },
    list: [composeCommand(project, ['up', '-d', ...(noBuild ? ['--no-build'] : [])], services)],
    input: unappliedVolumes(facts).length > 0 ? 'decline' : 'none',
  }
}

/** Without services there is no command, since Compose would take that for all of them. */
export function commandFor(project: ComposeProject, words: string[], services: string[]): Command[] {
  return services.length > 0 ? [composeCommand(project, words, services)] : []
}
