import { openProject } from '../../compose/project.js'
import { SitectlError, usageError } from '../../lib/errors.js'
import { commandText } from '../../lib/text.js'
import { claimProject } from '../../reconcile/claim.js'
import { checkOwnership, checkStoresFree } from '../../reconcile/guards.js'
import { readWholeSite } from '../../reconcile/observe/whole-site.js'
import type { Outcome } from '../../reconcile/outcome.js'
import { findReusableImages } from '../../reconcile/reusable-images.js'
import { type Run, withSignal } from '../../reconcile/run.js'
import { runSteps } from '../../reconcile/runner.js'
import { type CopyPlan, checkHasNoData, planCopy, storesInTheWay } from '../../reconcile/snapshots/copy-plan.js'
import type { DoneStep, Step } from '../../reconcile/steps/step.js'
import type { DataStore } from '../../site/data/stores.js'
import { surveyData } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import { volumesOf } from '../../site/identity/neighbours.js'
import { otherOwner } from '../../site/identity/ownership.js'
import { loadSite, unmanagedSite } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { withCheckoutLock } from '../../state/lock.js'
import { type CheckoutRecord, currentRecord } from '../../state/record.js'
import { recordFork } from '../../state/record-changes.js'
import { bareUp } from '../bare-up.js'
import { settleCheckout } from '../settle.js'
import { readRestoreFacts } from '../snapshots/restore.js'
import { checkNotNested, reconcile } from '../up.js'
import { findCopy, openCopy } from './context.js'
import { type CopiedSettings, copySettings } from './copy-settings.js'
import { checkSameCredentials } from './credentials.js'
import { findSettings } from './find-settings.js'
import { choosePlace, isNew, makeFolder, type Place } from './folder.js'
import { tellOfSharedFolders, tellOfUncommitted } from './notices.js'
import { openSource, type Source } from './source.js'

export interface ForkOptions {
  path: string
  branch?: string
  waitSeconds?: number
  /** Hears what is not copied, before the copy starts. */
  onPlan(plan: CopyPlan): void
}

export interface ForkResult extends Filled {
  source: string
  outcome: Outcome
}

interface Filled {
  settings: CopiedSettings
  /** Absent when an earlier try has copied the data. */
  plan: CopyPlan | undefined
  steps: DoneStep[]
}

/** Starts a copy of the site, with its settings, credentials, images and data. */
export async function forkSite(run: Run, options: ForkOptions): Promise<ForkResult> {
  checkNotNested(run.site)
  const { checkout } = run.site
  const place = await choosePlace(checkout, options.path, options.branch)
  const { copy, ...filled } = await withBothLocks(run, place, (locked) => fill(locked, place, options))
  // The source's data is the way back, so nothing here needs a snapshot.
  const start = { noSnapshot: true, copyOf: checkout.dir, waitSeconds: options.waitSeconds }
  const outcome = await (copy.site.managed ? reconcile : bareUp)(copy, start).catch((error: unknown) => {
    run.reporter.warn(`The copy is made, but is not up. Start it: ${commandText(['cd', place.dir])} && sitectl up`)
    throw error
  })
  if (currentRecord(place.dir).forkOf) recordFork(place.dir, { forkOf: undefined })
  return { ...filled, source: checkout.dir, outcome: { ...outcome, steps: [...filled.steps, ...outcome.steps] } }
}

/** In the order of their paths, or two forks in opposite directions could wait for each other. */
function withBothLocks<T>(run: Run, { dir }: Place, work: (locked: Run) => Promise<T>): Promise<T> {
  const { checkout } = run.site
  const [first = dir, second = dir] = [checkout.dir, dir].sort()
  return withCheckoutLock({ ...checkout, dir: first }, run.reporter.note, ({ signal }) =>
    withCheckoutLock({ ...checkout, dir: second, signal }, run.reporter.note, (hold) =>
      work(withSignal(run, hold.signal)),
    ),
  )
}

/** All that needs the source. */
async function fill(run: Run, place: Place, options: ForkOptions): Promise<Filled & { copy: Run }> {
  const source = await openSource(run)
  const found = await findSettings(source, place.repository)
  if (isNew(place.root)) {
    checkNoSiteWasHere(source, place)
    await makeFolder(source, place, found.files)
    await tellOfUncommitted(source, found, place)
  } else await checkIsUnused(source, place)
  checkSameCredentials(source, found, place)
  const settings = await copySettings(source, found, place)

  const checkout = await openCopy(run, place)
  checkHasOwnFiles(source, checkout)
  const copy = { ...run, site: await loadSite(checkout) }
  // A copy with half of its data has its names already, and would be refused.
  const isSettled = currentRecord(checkout.dir).unfinishedRestore?.fork !== undefined
  const settled = isSettled ? [] : await settleCheckout(copy, { copyOf: run.site.checkout.dir, noSnapshot: true })
  const { plan, steps } = await copyData(source, copy, settings, options)
  return { copy, settings, plan, steps: [...settled, ...steps] }
}

/** Refuses a checkout that has data before anything is written to it. Once it has its settings, it is checked again. */
async function checkIsUnused({ run, contents }: Source, place: Place): Promise<void> {
  const copy = { ...run, site: unmanagedSite({ ...(await findCopy(place)), signal: run.site.checkout.signal }) }
  const read = async (): Promise<DataStore[]> => {
    const site = await loadSite(copy.site.checkout)
    const facts = await readWholeSite({ ...copy, site })
    const survey = await surveyData(facts, site.definition, run.engine)
    const stores = hasCopied(facts, run) ? [] : storesInTheWay(facts, survey, contents)
    const { name } = facts.identity
    // Until it has a name of its own, the volumes under its name may be another checkout's.
    const isOwn = !otherOwner({ ...survey, name, record: facts.stored.record, live: facts.live })
    return stores.filter(({ kind }) => isOwn || kind === 'folder')
  }
  const stores = await read().catch((error: unknown) => {
    // Without the source's settings, it may not load yet.
    if (error instanceof SitectlError) return []
    throw error
  })
  await checkHasNoData(copy, stores)
}

/** A new worktree would be taken for the deleted one that stood there, and inherit its data. */
function checkNoSiteWasHere({ facts }: Source, { dir }: Place): void {
  const { project } = currentRecord(dir)
  const left = facts.live.volumes.filter(
    ({ name }) => project && volumesOf(project).includes(name) && !project.externalVolumes.includes(name),
  )
  if (!project || left.length === 0) return
  throw new SitectlError(`The folder ${dir} is gone, but its site ${project.name} still has data.`, {
    code: 'TargetHasData',
    details: left.map(({ name }) => `volume ${name}`),
    advice: [
      'Fork to another folder.',
      `Or remove that site first: ${commandText(['sitectl', 'remove', project.name])}`,
    ],
  })
}

/** A variable can name the source's Compose file, and then every mount would be the source's. */
function checkHasOwnFiles({ facts }: Source, checkout: Checkout): void {
  const [first] = openProject(checkout).files.loaded
  if (!first || first !== facts.identity.project.files.loaded[0]) return
  throw usageError(
    `The copy would run from the source's own file, ${first}.`,
    'Give COMPOSE_FILE relative paths, or unset it. Then fork again.',
  )
}

async function copyData(
  source: Source,
  run: Run,
  settings: CopiedSettings,
  options: ForkOptions,
): Promise<Omit<Filled, 'settings'>> {
  const facts = await readRestoreFacts(run)
  const { survey } = facts
  const filled = storesInTheWay(facts, survey, source.contents)
  const isCopied = filled.length > 0 && hasCopied(facts, source.run)
  const plan = isCopied ? undefined : await planCopy(source.contents, facts)
  const record = await claimProject(run, facts, survey, async (current) => {
    checkOwnership(run, facts, current)
    if (!plan) return
    await checkHasNoData(run, filled)
    const model = bestModel(facts.identity.loaded)
    if (model) checkStoresFree(facts, current, model, [])
  })
  if (plan) options.onPlan(plan)
  else run.reporter.note('An earlier fork has copied the data already, and that stays.')
  tellOfSharedFolders(source, facts)
  const stored = { record: recordFork(record.dir, inheritedBy(record, source, settings)), damaged: false }

  const name = source.facts.identity.name ?? source.run.site.checkout.dir
  const images = await findReusableImages(source, { run, facts: { ...facts, stored } })
  const steps: Step[] = []
  if (plan && plan.stores.length + plan.emptied.length > 0)
    steps.push({ kind: 'copy', causes: [{ kind: 'fork', source: name }], source, facts, survey, plan })
  if (images.length > 0) steps.push({ kind: 'reuse-images', causes: [{ kind: 'same-inputs', source: name }], images })
  return { plan, steps: (await runSteps(run, steps)).done }
}

/** Whether a fork from this source has copied all the data, and only its start is missing. */
function hasCopied({ stored: { record } }: SiteFacts, source: Run): boolean {
  return record.forkOf === source.site.checkout.dir && !record.unfinishedRestore
}

/** A file that was an untouched copy of its example is still one, and an init that had failed is still due. */
function inheritedBy(own: CheckoutRecord, { facts }: Source, { copied }: CopiedSettings): Partial<CheckoutRecord> {
  const { copies, exampleKeys = {}, initFinished } = facts.stored.record
  const ofCopied = <T>(byPath: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(byPath).filter(([path]) => copied.includes(path)))
  return {
    copies: { ...own.copies, ...ofCopied(copies) },
    exampleKeys: { ...own.exampleKeys, ...ofCopied(exampleKeys) },
    initFinished: own.initFinished && initFinished,
  }
}
