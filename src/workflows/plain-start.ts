import { imageName, type Model } from '../compose/model.js'
import type { Container } from '../docker/containers.js'
import { findImages } from '../docker/images.js'
import { historyOf } from '../lib/git.js'
import type { SnapshotReason } from '../reconcile/causes.js'
import { claimProject, recordHoldings } from '../reconcile/claim.js'
import {
  checkCanStartAgain,
  checkMountsNoCopysData,
  checkNoUnfinishedRestore,
  checkOwnership,
  checkStoresFree,
} from '../reconcile/guards.js'
import { tellOfTakeover } from '../reconcile/notices.js'
import { type StartSurvey, surveyForStart } from '../reconcile/observe/start-survey.js'
import { startsOnNewData } from '../reconcile/plan/first-start.js'
import { nameSteps, orphanSteps, reattachSteps } from '../reconcile/plan/preparation.js'
import type { Run } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import { getsSnapshots, snapshotBefore } from '../reconcile/snapshots/automatic.js'
import { databasesOnNewImage } from '../reconcile/snapshots/writers.js'
import type { Step } from '../reconcile/steps/step.js'
import { databasesOf } from '../site/data/databases.js'
import { isMountedBy } from '../site/data/mounting.js'
import { isDatabaseOn } from '../site/data/sharing.js'
import { surveyData } from '../site/data/survey.js'
import { beginDockerState } from '../site/docker-state.js'
import { type SiteFacts, withDockerState } from '../site/facts.js'
import { isWantedReplica } from '../site/health/health.js'
import { findRecord } from '../site/identity/find-record.js'
import { bestModel } from '../site/identity/identify.js'
import { recordFirstStartDue } from '../state/record-changes.js'

export interface Start {
  /** The part of the model that Compose will start. */
  select(model: Model): Model
  /** `plain` sees to them as a plain up does. Otherwise they are Compose's matter, unless one runs on a database's store. */
  orphans: 'plain' | 'remove' | 'leave'
  /** Anonymous volumes that lost their container are mounted again. */
  reattach: boolean
  /** Compose gives the containers that it makes new anonymous volumes. */
  renews?: boolean
  /** Compose may make new containers, and not only start the old ones. */
  creates: boolean
  /** The project is the checkout's, and not one that Compose's own flags have chosen. */
  isOwnProject: boolean
}

/** Keeps the data safe when Compose starts containers with no reconcile. Resolves to the record, if it was written. */
export async function prepareStart(run: Run, facts: SiteFacts, start: Start): Promise<boolean> {
  const whole = bestModel(facts.identity.loaded)
  const survey = await surveyForStart(run, facts)
  const selected = whole && start.select(whole)
  const steps = start.isOwnProject && selected ? stepsFor(facts, survey, selected, start) : []
  const history = facts.stored.record.history ?? (await historyOf(facts.identity.project.dir))
  const check = (current: StartSurvey): void => {
    checkOwnership(run, facts, current)
    checkNoUnfinishedRestore(facts, current.stores)
    if (!selected) return
    const existing = facts.live.containers.filter((each) => isWantedReplica(each, selected))
    if (!start.creates) checkCanStartAgain(facts, existing)
    const stores = current.stores.filter((store) => isMountedBy(selected, store, facts.identity.project.dir))
    checkStoresFree(facts, current, selected, steps)
    if (run.site.managed) checkMountsNoCopysData(facts, { ...current, stores }, history)
  }
  if (!start.isOwnProject || facts.stored.damaged) {
    check(survey)
    return false
  }
  const record = await claimProject(run, facts, survey, (current) => {
    check(current)
    tellOfTakeover(run, facts, current)
  })
  if (run.site.definition.first_start?.length && startsOnNewData(facts, survey)) recordFirstStartDue(record, true)
  await runSteps(run, [...(selected ? await snapshotSteps(run, facts, survey, selected, start) : []), ...steps])
  return true
}

async function snapshotSteps(
  run: Run,
  facts: SiteFacts,
  survey: StartSurvey,
  selected: Model,
  start: Start,
): Promise<Step[]> {
  const { settings } = facts.identity.project
  const present = survey.stores.filter(({ state }) => state === 'present')
  const save = (reason: SnapshotReason): Promise<Step[]> =>
    snapshotBefore(run, { ...facts, survey }, reason, { restart: true })
  if (!getsSnapshots(run, facts) || !start.creates) return []
  if (start.renews && present.some(({ mount }) => mount && Object.hasOwn(selected.services, mount.service)))
    return save({ kind: 'wipe' })
  if (!present.some(({ database }) => database)) return []
  const images = await findImages(
    run.engine,
    [...databasesOf(selected).keys()].map((name) => imageName(selected, name, settings)),
  )
  const services = databasesOnNewImage({ ...facts, live: { ...facts.live, images } }, survey, selected)
  return services.length > 0 ? save({ kind: 'image', services }) : []
}

function stepsFor(facts: SiteFacts, survey: StartSurvey, selected: Model, { orphans, reattach }: Start): Step[] {
  const databases = survey.stores.filter(
    (store) => store.database && isMountedBy(selected, store, facts.identity.project.dir),
  )
  const isInTheWay = (container: Container): boolean =>
    databases.some((store) => isDatabaseOn(container, store, facts.identity.project.dir))
  const strays = orphans === 'leave' ? survey.strays.filter(isInTheWay) : survey.strays
  return [
    ...nameSteps(survey),
    ...orphanSteps(facts, { ...survey, strays }, orphans === 'remove'),
    ...(reattach ? reattachSteps(facts, survey, selected) : []),
  ]
}

/** Reads the daemon again once Compose has run. With `record`, notes the volumes that it has made. */
export async function refreshFacts(
  { site, engine }: Run,
  { identity }: SiteFacts,
  record: boolean,
): Promise<SiteFacts> {
  const [stored, docker] = await Promise.all([
    findRecord(site.checkout.dir, async () => bestModel(identity.loaded)),
    beginDockerState(engine)({ project: identity.name, images: [] }),
  ])
  const facts = withDockerState({ identity, stored }, docker)
  // Another command may have run in the meantime.
  if (record && stored.record.project?.name === identity.name)
    recordHoldings(site, facts, await surveyData(facts, site.definition, engine))
  return facts
}
