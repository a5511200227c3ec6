import { loadProject } from '../../compose/load.js'
import { selectedPart } from '../../compose/model.js'
import { openProject } from '../../compose/project.js'
import { withExamples } from '../../site/artifacts/pending.js'
import { checkOwnValuesUntracked } from '../../site/own-values/tracked.js'
import type { OwnValues, Uses } from '../../state/own-values.js'
import type { Surveyed } from '../observe/observe.js'
import { dataSteps } from '../plan/plan.js'
import { nameSteps } from '../plan/preparation.js'
import type { Run } from '../run.js'
import type { ReconcileOptions } from '../steps/step.js'
import { type Move, withMove } from './move.js'
import { moveObjectNames } from './object-names.js'
import { readOthers } from './others.js'
import { movePorts } from './ports.js'
import { moveProjectName } from './project-name.js'
import { moveSubnets } from './subnets.js'
import { usesAfter } from './uses.js'

/** What lets a checkout start beside all others. */
export interface ChosenMoves {
  moves: Move[]
  /** Its own values, and what it uses, once it has made them. */
  own: OwnValues
  uses: Uses | undefined
}

/** Gives this checkout a value of its own for each that is taken. It changes nothing. */
export async function chooseMoves(run: Run, observation: Surveyed, options: ReconcileOptions): Promise<ChosenMoves> {
  const { site, engine } = run
  const { identity, wanted, live, stored, survey } = observation
  const { provisional, applied } = identity
  const stays = { moves: [], own: applied?.own ?? {}, uses: stored.record.uses }
  // An env file that is about to be copied may settle it all.
  if (stored.damaged || (provisional && withExamples(identity.project, live.artifacts).copies.length > 0)) return stays

  const others = await readOthers(engine, observation, options.copyOf)
  const renaming = await moveProjectName(site, observation, others, options.copyOf)
  const named = renaming ? { ...stays, moves: [renaming], own: withMove(stays.own, renaming) } : stays
  if (provisional || !wanted.model) return named
  const { project } = renaming
    ? await (await import('../../site/own-values/apply.js')).applyOwnValues(openProject(site.checkout), named.own, {
        preview: true,
      })
    : identity
  const whole = renaming ? (await loadProject(project)).model : wanted.model
  if (!whole) return named

  const model = wanted.services ? selectedPart(whole, wanted.services) : whole
  const situation = { engine, observation, others, model, own: named.own, isNew: renaming !== undefined }
  const steps = renaming ? [] : [...nameSteps(survey), ...dataSteps(observation, options)]
  const names = await moveObjectNames(situation)
  const ports = options.setupOnly && !options.copyOf ? [] : await movePorts(situation, project, steps)
  const moves = [...names, ...moveSubnets(situation, names), ...ports]
  if (named.moves.length + moves.length > 0) await checkOwnValuesUntracked(identity.project)
  return {
    moves: [...named.moves, ...moves],
    own: moves.reduce(withMove, named.own),
    uses: usesAfter(model, moves, stays.uses, wanted.services !== undefined),
  }
}
