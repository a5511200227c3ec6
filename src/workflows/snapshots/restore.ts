import { statSync } from 'node:fs'
import { join } from 'node:path'
import { activePart } from '../../compose/model.js'
import { openProject } from '../../compose/project.js'
import { isAlive } from '../../docker/containers.js'
import { repositoryOf } from '../../docker/image-reference.js'
import { inspectImages } from '../../docker/images.js'
import { SitectlError } from '../../lib/errors.js'
import { historyOf } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { claimProject } from '../../reconcile/claim.js'
import { checkOwnership } from '../../reconcile/guards.js'
import { checkNameNotLost } from '../../reconcile/lost-name.js'
import { observeSite } from '../../reconcile/observe/observe-site.js'
import { type StartSurvey, surveyForStart } from '../../reconcile/observe/start-survey.js'
import { readWholeSite } from '../../reconcile/observe/whole-site.js'
import type { Outcome } from '../../reconcile/outcome.js'
import { nameSteps } from '../../reconcile/plan/preparation.js'
import { type Run, withSignal } from '../../reconcile/run.js'
import { runSteps } from '../../reconcile/runner.js'
import { withSelection } from '../../reconcile/selection.js'
import { snapshotBefore } from '../../reconcile/snapshots/automatic.js'
import { type DataElsewhere, deletedEarlier, writtenByTodaysImages } from '../../reconcile/snapshots/other-snapshots.js'
import { notStartedWarning } from '../../reconcile/snapshots/pause.js'
import { planRestore, type RestoreFacts, type RestorePlan } from '../../reconcile/snapshots/restore-plan.js'
import type { DoneStep, Step } from '../../reconcile/steps/step.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { withExamples } from '../../site/artifacts/pending.js'
import { libraryOf } from '../../site/data/library.js'
import { mountsStore } from '../../site/data/mounting.js'
import { isWantedReplica } from '../../site/health/health.js'
import { bestModel, modelOf } from '../../site/identity/identify.js'
import { findSnapshot, listSnapshots, type Snapshot, setKept } from '../../snapshots/library.js'
import { verifySnapshot } from '../../snapshots/restore.js'
import { withCheckoutLock } from '../../state/lock.js'
import { currentRecord } from '../../state/record.js'
import { bareUp } from '../bare-up.js'
import { converge } from '../converge.js'
import { checkNotNested, finish } from '../up.js'

export interface RestoreOptions {
  /** Without one, the newest automatic snapshot. */
  name?: string
  only: string[]
  dryRun: boolean
  noSnapshot: boolean
  /** Accept a snapshot from a site with another git history. */
  force: boolean
  waitSeconds?: number
  /** Asked when data would be replaced. Returns only on a yes. */
  confirm(preview: RestorePreview): Promise<void>
}

export interface RestorePreview {
  snapshot: Snapshot
  plan: RestorePlan
  /** What an undo does not bring back, because an earlier step deleted it. */
  elsewhere: DataElsewhere[]
  /** A snapshot that would start with today's images, where this one does not. */
  fitting: string | undefined
  steps: DoneStep[]
}

/** `outcome` is that of the reconcile, if one followed. */
export type RestoreResult = RestorePreview & { outcome?: Outcome }

export async function restoreSite(run: Run, options: RestoreOptions): Promise<RestoreResult> {
  if (options.dryRun) return (await prepare(run, options)).preview
  checkNotNested(run.site)
  let others: string[] = []
  const result = await withCheckoutLock(
    run.site.checkout,
    run.reporter.note,
    async ({ signal }): Promise<RestoreResult> => {
      const locked = withSignal(run, signal)
      const { facts, preview } = await prepare(locked, options)
      if (preview.plan.stores.some(({ state }) => state === 'present')) await options.confirm(preview)
      await claimProject(locked, facts, facts.survey, (survey) => checkOwnership(run, facts, survey))
      const library = libraryOf(facts.stored.record)
      // These hold the only copy of something, so later snapshots must not push them out.
      for (const name of [
        ...preview.elsewhere.map((each) => each.snapshot),
        ...(preview.fitting ? [preview.fitting] : []),
      ])
        setKept(library, name, true)
      others = runningInOtherProfiles(facts)
      const { done } = await runSteps(locked, preview.steps)
      setKept(library, preview.snapshot.name, preview.plan.skipped.length > 0)
      if (preview.plan.otherImages.length > 0 || !run.site.managed) return { ...preview, steps: done }
      // Another snapshot now would be the one that the next undo restores.
      const start = (part: Run, earlier?: DoneStep[]): ReturnType<typeof converge> =>
        startRestored(run, preview.snapshot, async () =>
          converge(part, await observeSite(part), { noSnapshot: true, waitSeconds: options.waitSeconds }, earlier),
        )
      const { observation, cache, steps: first } = await start(locked, done)
      const more = others.length > 0 ? await start(await withSelection(locked, { services: others })) : undefined
      const steps = [...first, ...(more?.steps ?? [])]
      return { ...preview, steps, outcome: finish(run, observation, { cache, steps }) }
    },
  )
  if (result.outcome || result.plan.otherImages.length > 0) return result
  const outcome = await startRestored(run, result.snapshot, () => bareUp(run, {}))
  if (others.length > 0) await startRestored(run, result.snapshot, () => bareUp(run, { services: others }))
  return { ...result, outcome }
}

/** A restore may stop these, and a plain up would not start them again. */
function runningInOtherProfiles({ identity, live }: RestoreFacts): string[] {
  const whole = bestModel(identity.loaded)
  if (!whole) return []
  const active = activePart(whole, identity.project.profiles)
  const running = live.containers.filter((each) => isAlive(each) && isWantedReplica(each, whole))
  return unique(running.filter((each) => !isWantedReplica(each, active)).map(({ service }) => service))
}

/** Its failure must not read as if the restore had failed. */
async function startRestored<T>({ site, reporter }: Run, { name }: Snapshot, start: () => Promise<T>): Promise<T> {
  try {
    return await start()
  } catch (error) {
    if (!currentRecord(site.checkout.dir).unfinishedRestore) reporter.warn(notStartedWarning(name))
    throw error
  }
}

/** Checks all of the snapshot and of the site, and changes nothing. */
async function prepare(run: Run, options: RestoreOptions): Promise<{ facts: RestoreFacts; preview: RestorePreview }> {
  const facts = await readRestoreFacts(run)
  const found = chooseSnapshot(libraryOf(facts.stored.record), options.name)
  await checkNameNotLost(run, facts, facts.survey)
  checkOwnership(run, facts, facts.survey)
  if (!options.force) await checkSameSite(found, run.site.checkout.dir)
  const plan = planRestore(facts, found, options.only)
  checkNotShared(facts, plan)
  const snapshot = await verifySnapshot(found, { signal: run.site.checkout.signal })
  const before = await snapshotBefore(run, facts, { kind: 'restore', snapshot: snapshot.name }, options)
  const steps: Step[] = [
    ...nameSteps(facts.survey),
    ...before.map((step) => ({ ...step, protect: [snapshot.name] })),
    {
      kind: 'restore',
      causes: [{ kind: 'restore', snapshot: snapshot.name }],
      facts,
      survey: facts.survey,
      snapshot,
      plan,
      flags: [...options.only.flatMap((store) => ['--only', store]), ...(options.force ? ['--force'] : [])],
      undoable: before.length > 0,
    },
  ]
  const all = listSnapshots(libraryOf(facts.stored.record)).snapshots
  const elsewhere = options.name === undefined ? deletedEarlier(facts, snapshot, all) : []
  return { facts, preview: { snapshot, plan, steps, elsewhere, fitting: writtenByTodaysImages(facts, plan, all) } }
}

/** A cleaned site is read with the examples of its env files, which the reconcile will copy. */
export async function readRestoreFacts(run: Run): Promise<RestoreFacts & { survey: StartSurvey }> {
  const { site, engine } = run
  const { definition } = site
  const declared = observeDeclaredArtifacts(site.checkout.dir, definition.init_artifacts ?? [])
  const found = await readWholeSite(run, withExamples(openProject(site.checkout), declared).project)
  const model = bestModel(found.identity.loaded)
  if (!model) modelOf(found.identity)
  const names = Object.entries(model?.services ?? {}).flatMap(([service, { image }]) =>
    image && repositoryOf(image) ? [[service, image] as const] : [],
  )
  const images = await inspectImages(engine, unique(names.map(([, image]) => image)))
  const facts = { ...found, live: { ...found.live, images } }
  const imageVolumes = Object.fromEntries(names.map(([service, image]) => [service, images.get(image)?.volumes ?? []]))
  return { ...facts, definition, imageVolumes, survey: await surveyForStart(run, facts) }
}

function chooseSnapshot(library: string, name: string | undefined): Snapshot {
  if (name !== undefined) return findSnapshot(library, name)
  const { snapshots, unreadable } = listSnapshots(library)
  const newest = snapshots.find(({ automatic }) => automatic)
  // One that cannot be read may be the newest automatic one, and then undo would go back too far.
  const madeAt = (each: { name: string }): number => statSync(join(library, each.name)).mtimeMs
  const doubtful = unreadable.find((each) => !newest || madeAt(each) >= madeAt(newest))
  if (doubtful) {
    const { message, code, details, advice } = doubtful.error
    throw new SitectlError(`${message} It may be the one to go back to, so nothing was undone.`, {
      code,
      details,
      advice: [
        ...advice,
        ...(newest ? [`Or go back to the one before it: sitectl snapshot restore ${newest.name}`] : []),
        `Or delete it: sitectl snapshot delete ${doubtful.name}`,
      ],
    })
  }
  if (newest) return newest
  throw new SitectlError('There is nothing to undo: this site has no automatic snapshot.', {
    code: 'SnapshotMissing',
    advice: ['See which snapshots there are: sitectl snapshot list'],
  })
}

async function checkSameSite({ name, site, importedAt }: Snapshot, dir: string): Promise<void> {
  const history = importedAt ? await historyOf(dir) : []
  if (history.length === 0 || site.rootCommits.length === 0 || history.some((root) => site.rootCommits.includes(root)))
    return
  throw new SitectlError(
    `The snapshot ${name} is from another site, "${site.project}": their git histories have nothing in common.`,
    {
      code: 'SnapshotFromOtherSite',
      advice: [`To restore it here all the same: sitectl snapshot restore ${name} --force`],
    },
  )
}

/** Only the site's own containers are stopped, and no other may see its data half written. */
function checkNotShared(
  { identity, live, survey }: RestoreFacts & { survey: StartSurvey },
  { stores, emptied }: RestorePlan,
): void {
  const others = live.otherContainers.filter((each) => isAlive(each) && !survey.formerContainers.includes(each))
  for (const store of [...stores, ...emptied]) {
    const container = others.find((each) => mountsStore(each, { ...store, database: true }, identity.project.dir))
    if (!container) continue
    throw new SitectlError(`The container ${container.name} has ${store.name} mounted, so nothing was restored.`, {
      code: 'StoreInUse',
      advice: [`Stop it first: ${commandText(['docker', 'stop', container.name])}`],
    })
  }
}
