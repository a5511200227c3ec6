import { isGuarded } from '../../site/data/stores.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import type { Cause } from '../causes.js'
import type { Observation } from '../observe/observe.js'
import type { FirstStartStep } from '../steps/step.js'
import { setUpCommands } from './commands.js'

/** Its commands may need any service, so they wait for an up of the whole site. */
export function firstStartSteps(observation: Observation): FirstStartStep[] {
  const { definition, services } = observation.wanted
  const causes = services ? [] : firstStartCauses(observation)
  const commands = setUpCommands(observation, definition.first_start ?? [])
  return causes.length > 0 ? [{ kind: 'first-start', causes, commands, observation }] : []
}

export function firstStartCauses(observation: Observation): Cause[] {
  const { wanted, stored, survey } = observation
  const isDue = stored.record.firstStartDue || (survey && startsOnNewData(observation, survey))
  return isDue && wanted.definition.first_start?.length ? [{ kind: 'first-start' }] : []
}

/** Whether the coming start makes the site's data. A database's stores decide, since a cache may come and go. */
export function startsOnNewData({ identity, live, stored }: SiteFacts, survey: DataSurvey): boolean {
  if (identity.provisional || !identity.loaded?.model) return false
  const stores = survey.stores.filter(
    ({ project, inUse, kind, state }) =>
      project === identity.name && (inUse || (kind === 'anonymous' && state === 'present')) && state !== 'elsewhere',
  )
  const deciding = [stores.filter(({ database }) => database), stores.filter(isGuarded), stores].find(
    (each) => each.length > 0,
  )
  if (deciding) return deciding.every(({ state }) => state === 'absent')
  const hadData = stored.record.project?.stores?.length
  return live.containers.length === 0 && (Boolean(hadData) || stored.record.project?.name !== identity.name)
}
