import type { Outcome } from '../reconcile/outcome.js'
import type { Condition } from '../reconcile/plan/conditions.js'
import type { ServiceUrl } from '../site/urls.js'
import { allCauses, someCauses } from './causes.js'
import { keptDocuments } from './kept.js'
import { BAD, duration, GOOD, type Line, paint } from './output.js'
import { planLines, stepDocuments } from './steps.js'

export function outcomeLines({ project, cache, dryRun, conditions, steps, urls, kept }: Outcome): Line[] {
  const name = project.name ?? project.dir
  if (dryRun) {
    const plan =
      steps.length > 0
        ? [`Plan for ${name} (cache ${cache}):`, ...planLines(steps, kept)]
        : [`Nothing to do for ${name} (cache ${cache}).`]
    return [...conditionLines(conditions), '', ...plan]
  }
  if (steps.length === 0) return [[GOOD, ' ', paint('bold', name), ' is up to date; nothing to do'], ...urlLines(urls)]
  const took = paint('dim', duration(steps.reduce((sum, { milliseconds = 0 }) => sum + milliseconds, 0)))
  const state = steps.some(({ kind }) => kind === 'up') ? 'is up' : 'is set up'
  return ['', ...conditionLines(conditions), '', [paint('bold', name), ` ${state} `, took], ...urlLines(urls)]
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
