import { SitectlError } from '../../lib/errors.js'
import { claimProject } from '../../reconcile/claim.js'
import { checkNoUnfinishedRestore, checkOwnership } from '../../reconcile/guards.js'
import { readWholeSite } from '../../reconcile/observe/whole-site.js'
import { type Run, withSignal } from '../../reconcile/run.js'
import { runSteps } from '../../reconcile/runner.js'
import { contentsOf } from '../../reconcile/snapshots/contents.js'
import { chooseStores } from '../../reconcile/snapshots/restore-plan.js'
import type { DoneStep, SnapshotStep } from '../../reconcile/steps/step.js'
import { type DataSurvey, surveyData } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { findSnapshot, type Snapshot } from '../../snapshots/library.js'
import { checkName, checkNewName, newName } from '../../snapshots/names.js'
import { withCheckoutLock } from '../../state/lock.js'

export interface SaveOptions {
  name?: string
  only: string[]
  dryRun: boolean
}

/** Resolves to the step, and unless it is a dry run to the snapshot. It works on a stopped, removed or broken site. */
export function saveSite(
  run: Run,
  { name, only, dryRun }: SaveOptions,
): Promise<{ steps: DoneStep[]; snapshot?: Snapshot }> {
  if (name !== undefined) checkName(name)
  const plan = async (): Promise<{ step: SnapshotStep; facts: SiteFacts; survey: DataSurvey }> => {
    const facts = await readWholeSite(run)
    const survey = await surveyData(facts, run.site.definition, run.engine)
    checkOwnership(run, facts, survey)
    checkNoUnfinishedRestore(facts, survey.stores)
    const all = contentsOf(facts, survey, run.site.definition)
    const contents = { ...all, stores: chooseStores(all.stores, only) }
    if (!contents.stores.some(({ state }) => state === 'present')) {
      throw new SitectlError('This site has no data to save.', {
        code: 'NoData',
        details: all.leftOut.map((each) => `${each.name} is left out: ${each.reason}`),
        advice: [
          'Start it first: sitectl up',
          'If it keeps data in a folder, list that under data_folders in sitectl.yaml.',
        ],
      })
    }
    const chosen = name ?? newName(all.library, 'snapshot')
    checkNewName(all.library, chosen)
    const reason = { kind: 'asked' } as const
    return {
      facts,
      survey,
      step: {
        kind: 'snapshot',
        causes: [{ kind: 'snapshot', reason }],
        name: chosen,
        automatic: false,
        reason,
        contents,
        restart: true,
        protect: [],
      },
    }
  }
  if (dryRun) return plan().then(({ step }) => ({ steps: [step] }))
  return withCheckoutLock(run.site.checkout, run.reporter.note, async ({ signal }) => {
    const { step, facts, survey } = await plan()
    await claimProject(run, facts, survey, (current) => checkOwnership(run, facts, current))
    const { done } = await runSteps(withSignal(run, signal), [step])
    return { steps: done, snapshot: findSnapshot(step.contents.library, step.name) }
  })
}
