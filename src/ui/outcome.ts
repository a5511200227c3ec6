import { sum } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import type { Outcome } from '../reconcile/outcome.js'
import type { Condition } from '../reconcile/plan/conditions.js'
import type { TeardownList } from '../reconcile/teardown/list.js'
import type { ServiceUrl } from '../site/urls.js'
import { allCauses, someCauses } from './causes.js'
import { keptDocuments } from './kept.js'
import { BAD, duration, GOOD, type Line, paint } from './output.js'
import { isRemoval, planLines, stepDocuments } from './steps.js'
import { teardownLines } from './teardown.js'

export interface OutcomeView {
  /** A line for each condition, with its reason. Otherwise those that hold share one. */
  everyCondition?: boolean
  /** What a dry run would remove first. */
  list?: TeardownList
}

export function outcomeLines(outcome: Outcome, { everyCondition, list }: OutcomeView = {}): Line[] {
  const { project, dryRun, conditions, steps, urls, services, readyMessage } = outcome
  const name = (project.name ?? project.dir) + (services ? ` (${abridge(services)})` : '')
  const ending = [...urlLines(urls), ...(readyMessage ? readyMessage.split(/\r?\n/) : [])]
  if (dryRun) return [...conditionLines(conditions), '', ...dryRunLines(name, outcome, list)]
  if (steps.length === 0) return [[GOOD, ' ', paint('bold', name), ' is up to date; nothing to do'], ...ending]
  const took = paint('dim', duration(sum(steps.map(({ milliseconds = 0 }) => milliseconds))))
  const state = steps.some(({ kind }) => kind === 'up' || kind === 'first-start') ? 'is up' : 'is set up'
  const shown = everyCondition ? [...conditionLines(conditions), ''] : briefConditionLines(conditions)
  return ['', ...shown, [paint('bold', name), ` ${state} `, took], ...ending]
}

/** What `compose up --json` prints. */
export function outcomeDocument({ conditions, steps, kept, ...rest }: Outcome): object {
  return {
    ...rest,
    conditions: conditions.map(conditionDocument),
    steps: stepDocuments(steps),
    kept: kept && keptDocuments(kept),
  }
}

export function conditionLines(conditions: Condition[]): Line[] {
  return conditions.map(({ type, reason, causes }) => [
    causes.length === 0 ? GOOD : BAD,
    ` ${type.padEnd(17)}`,
    paint('dim', reason),
    causes.length === 0 ? '' : `: ${someCauses(causes)}`,
  ])
}

export function conditionDocument({ type, reason, causes, observedGeneration }: Condition): object {
  return {
    type,
    status: causes.length === 0 ? 'True' : 'False',
    reason,
    message: allCauses(causes),
    observedGeneration,
  }
}

export function urlLines(urls: ServiceUrl[]): Line[] {
  const width = Math.max(...urls.map(({ service }) => service.length))
  return urls.map(({ service, url }) => [`  ${service.padEnd(width)}  `, paint('cyan', url)])
}

function dryRunLines(name: string, { cache, steps }: Outcome, list: TeardownList | undefined): Line[] {
  if (steps.length === 0) return [`Nothing to do for ${name} (cache ${cache}).`]
  if (!list) return [`Plan for ${name} (cache ${cache}):`, ...planLines(steps)]
  const rest = steps.filter((step) => step.kind !== 'down' && !isRemoval(step))
  return [...teardownLines(`Resetting ${name} would remove:`, list), '', 'Then:', ...planLines(rest)]
}

function briefConditionLines(conditions: Condition[]): Line[] {
  const holding = conditions.filter(({ causes }) => causes.length === 0).map(({ type }) => type)
  return [
    ...(holding.length > 0 ? [[GOOD, ` ${holding.join(', ')}`]] : []),
    ...conditionLines(conditions.filter(({ causes }) => causes.length > 0)),
  ]
}
