import type { Model } from '../../compose/model.js'
import { isAlive } from '../../docker/containers.js'
import { hasData } from '../../site/data/emptiness.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { newName } from '../../snapshots/names.js'
import type { Cause, SnapshotReason } from '../causes.js'
import type { Run } from '../run.js'
import type { SnapshotStep } from '../steps/step.js'
import { contentsOf, type SnapshotContents } from './contents.js'

/** Whether a snapshot is made before what deletes, strands or converts data. */
export function snapshotsAreOn({ identity, stored }: SiteFacts, noSnapshot = false): boolean {
  // Half-restored data is worth nothing, and the snapshot from before it must stay the newest.
  return (
    !noSnapshot &&
    !/^(off|0|false|no)$/i.test(identity.project.env.SITECTL_SNAPSHOTS ?? '') &&
    !stored.record.unfinishedRestore
  )
}

/** For Compose's own commands. A site that has been reconciled stays protected on a branch without its definition. */
export function getsSnapshots({ site }: Run, { stored }: SiteFacts): boolean {
  return site.managed || stored.record.lastStart !== undefined
}

/** What an automatic snapshot would hold. With no data there is none to make. */
export async function automaticContents(
  run: Run,
  facts: SiteFacts,
  survey: DataSurvey,
): Promise<SnapshotContents | undefined> {
  const contents = contentsOf(facts, survey, run.site.definition)
  const present = contents.stores.filter(({ state }) => state === 'present')
  return (await hasData(run, present)) ? contents : undefined
}

/** Whether a service runs that a command on this model would not touch, as one of another profile or selection. */
export function runsOtherServices({ live }: SiteFacts, model: Model | undefined): boolean {
  return live.containers.some((each) => each.role === 'replica' && isAlive(each) && !model?.services[each.service])
}

/** `restart` is off where the next step stops or replaces those containers anyway. */
export function automaticStep(
  contents: SnapshotContents | undefined,
  reasons: SnapshotReason[],
  restart: boolean,
): SnapshotStep[] {
  const [reason] = reasons
  if (!contents || !reason) return []
  const causes = reasons.map((each): Cause => ({ kind: 'snapshot', reason: each }))
  return [
    {
      kind: 'snapshot',
      causes,
      name: newName(contents.library, reason.kind),
      automatic: true,
      reason,
      contents,
      restart,
      protect: [],
    },
  ]
}

/** The snapshot before a command's own work, if one is due. */
export async function snapshotBefore(
  run: Run,
  facts: SiteFacts & { survey: DataSurvey },
  reason: SnapshotReason,
  { noSnapshot = false, restart = false },
): Promise<SnapshotStep[]> {
  return snapshotsAreOn(facts, noSnapshot)
    ? automaticStep(await automaticContents(run, facts, facts.survey), [reason], restart)
    : []
}
