import { dirname, resolve } from 'node:path'
import { type ComposeArguments, flagValues, hasSwitch } from '../compose/arguments.js'
import { activePart, type Model, selectedPart } from '../compose/model.js'
import { type ComposeProject, openProject, withVariables } from '../compose/project.js'
import type { Target } from '../docker/cli.js'
import { withEngine } from '../docker/engine.js'
import { interruptedError, SitectlError } from '../lib/errors.js'
import { isWithin, realPathIfReachable } from '../lib/files.js'
import { claimProject } from '../reconcile/claim.js'
import { checkOwnership, checkWipesOwnData } from '../reconcile/guards.js'
import { artifactCauses } from '../reconcile/plan/conditions.js'
import { type Reporter, type Run, withSignal } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import { getsSnapshots, runsOtherServices, snapshotBefore } from '../reconcile/snapshots/automatic.js'
import type { Artifact } from '../site/artifacts/kind.js'
import { observeDeclaredArtifacts } from '../site/artifacts/observe.js'
import { awaitsEnvFile } from '../site/artifacts/pending.js'
import { type DataSurvey, surveyData } from '../site/data/survey.js'
import { readSiteFacts, type SiteFacts } from '../site/facts.js'
import { bestModel, type Identity, identify } from '../site/identity/identify.js'
import { loadSite, type Site, unmanagedSite } from '../site/site.js'
import { type Checkout, isCheckout } from '../state/checkout.js'
import { isLocked } from '../state/files.js'
import { withCheckoutLock } from '../state/lock.js'
import { recordRemovedStores } from '../state/record-changes.js'
import { prepareStart, refreshFacts, type Start } from './plain-start.js'

export interface GuardedCall {
  typed: ComposeArguments
  /** How much it has to be sure of: the project's name, also its owner, or also its data. */
  level: 'name' | 'owner' | 'data'
  reporter: Reporter
  /** `flags` come after the typed global ones. */
  runCompose(target: Target, flags: string[]): Promise<number>
}

const REMOVES = ['down', 'rm']
const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
const CREATES = ['up', 'create', 'run', 'scale', 'watch']

export async function guardedCompose(
  around: Checkout,
  { typed, level, reporter, runCompose }: GuardedCall,
): Promise<number> {
  const { flags, verb = '' } = typed
  const project = projectWithFlags(around, flags)
  const site = await loadSite({ ...around, dir: project.dir }).catch((error: unknown) => unmanaged(around, error))
  const passOn = ({ project: { env, files } }: Identity): Promise<number> => {
    // Compose's -f replaces the list in the environment, and so would leave out the checkout's own values.
    const added = flagValues(flags, '--file', '-f').length > 0 ? files.loaded.slice(project.files.loaded.length) : []
    return runCompose(
      { ...around, env },
      added.flatMap((file) => ['--file', file]),
    )
  }
  const declared = declaredArtifacts(site)
  const options = { provisional: awaitsEnvFile(project, declared), allProfiles: true }
  if (level === 'name') return passOn((await identify(project, options)).identity)

  return withEngine(project, async (engine) => {
    const run = { site, engine, reporter }
    const facts = await readSiteFacts(project, engine, options)
    const { identity, stored } = facts
    if (verb === 'up' && site.managed) reporter.skippedChecks(artifactCauses(declared))
    if (level === 'owner') {
      checkOwnership(run, facts, await surveyData(facts, site.definition, engine))
      return passOn(identity)
    }
    const recordedName = stored.record.project?.name ?? identity.name
    const mayRename = !REMOVES.includes(verb) && !choosesFiles(flags)
    const isRecorded = recordedName === identity.name || mayRename
    // While another command holds the lock, this one must still work: it may be meant to end that one.
    const isOwnProject = isRecorded && (!isLocked(project.dir) || wipesData(typed))
    const guard = (guarded: Run): Promise<boolean> =>
      REMOVES.includes(verb)
        ? prepareRemoval(guarded, facts, typed, isOwnProject)
        : prepareStart(guarded, facts, startFor(typed, project, isOwnProject))
    const claimed = await whileInterruptible((signal) =>
      isOwnProject
        ? withCheckoutLock({ ...site.checkout, signal }, reporter.note, (hold) => guard(withSignal(run, hold.signal)))
        : guard(withSignal(run, signal)),
    )
    const exitCode = await passOn(identity)
    if (claimed && !isLocked(project.dir)) await noteResult(run, facts, typed, exitCode)
    return exitCode
  })
}

/** What Compose's own flags choose goes into the settings too, where sitectl reads it. */
function projectWithFlags(checkout: Checkout, flags: string[]): ComposeProject {
  const absolute = (long: string, short?: string): string[] =>
    flagValues(flags, long, short).map((path) => resolve(checkout.dir, path))
  const [files, envFiles, profiles] = [absolute('--file', '-f'), absolute('--env-file'), flagValues(flags, '--profile')]
  const [folder] = [...absolute('--project-directory'), ...files.map((file) => dirname(file))].map(realPathIfReachable)
  const variables = {
    ...(files.length > 0 && { COMPOSE_FILE: files.join('\n'), COMPOSE_PATH_SEPARATOR: '\n' }),
    ...(envFiles.length > 0 && { COMPOSE_ENV_FILES: envFiles.join() }),
    ...(profiles.length > 0 && { COMPOSE_PROFILES: profiles.join() }),
    ...(hasSwitch(flags, '--compatibility') && { COMPOSE_COMPATIBILITY: 'true' }),
  }
  // Files in another checkout make that one's project.
  const isElsewhere =
    folder !== undefined && (!isCheckout(checkout.dir) || (isCheckout(folder) && !isWithin(checkout.dir, folder)))
  const directory = absolute('--project-directory').flatMap((path) => ['--project-directory', path])
  const project = openProject({ ...checkout, dir: isElsewhere ? folder : checkout.dir }, directory)
  return Object.keys(variables).length > 0 ? withVariables(project, variables) : project
}

function choosesFiles(flags: string[]): boolean {
  return (
    flagValues(flags, '--file', '-f').length +
      flagValues(flags, '--project-directory').length +
      flagValues(flags, '--env-file').length >
    0
  )
}

function startFor({ verb = '', rest }: ComposeArguments, { profiles }: ComposeProject, isOwnProject: boolean): Start {
  const select = (model: Model): Model => {
    const named = rest.map((word) => word.replace(/=.*/, '')).filter((word) => Object.hasOwn(model.services, word))
    // After the service of a `run` comes its command.
    return named.length > 0
      ? selectedPart(model, verb === 'run' ? named.slice(0, 1) : named)
      : activePart(model, profiles)
  }
  const startsPlaceholders = verb !== 'run' && hasSwitch(rest, '--no-recreate')
  const renews = verb === 'up' && hasSwitch(rest, '--renew-anon-volumes', 'V')
  const reattach = CREATES.includes(verb) && !renews && !startsPlaceholders
  return { select, orphans: 'leave', reattach, renews, creates: CREATES.includes(verb), isOwnProject }
}

/** The record has to know the anonymous volumes before their containers go. */
async function prepareRemoval(
  run: Run,
  facts: SiteFacts,
  typed: ComposeArguments,
  isOwnProject: boolean,
): Promise<boolean> {
  const survey = await surveyData(facts, run.site.definition, run.engine)
  const check = (current: DataSurvey): void => {
    checkOwnership(run, facts, current)
    if (typed.verb === 'down' && wipesData(typed)) checkWipesOwnData(facts, current)
  }
  const present = survey.stores.filter(({ state, project }) => state === 'present' && project === facts.identity.name)
  const claims = isOwnProject && !facts.stored.damaged && facts.live.containers.length + present.length > 0
  if (claims) await claimProject(run, facts, survey, check)
  else check(survey)

  const named = namedServices(facts, typed)
  const mounted = present.filter(
    ({ mount, inUse }) => mount && inUse && (named.length === 0 || named.includes(mount.service)),
  )
  const wiped = typed.verb === 'down' ? present.filter(({ kind, external }) => kind !== 'folder' && !external) : mounted
  const kind =
    wipesData(typed) && wiped.length > 0 ? 'wipe' : mounted.some(({ database }) => database) ? 'down' : undefined
  const whole = bestModel(facts.identity.loaded)
  const active = whole && activePart(whole, facts.identity.project.profiles)
  const restart = typed.verb !== 'down' || named.length > 0 || runsOtherServices(facts, active)
  if (kind && getsSnapshots(run, facts))
    await runSteps(run, await snapshotBefore(run, { ...facts, survey }, { kind }, { restart }))
  return claims
}

function wipesData({ verb = '', rest }: ComposeArguments): boolean {
  return REMOVES.includes(verb) && hasSwitch(rest, '--volumes', 'v')
}

function namedServices({ identity }: SiteFacts, { rest }: ComposeArguments): string[] {
  return rest.filter((word) => Object.hasOwn(bestModel(identity.loaded)?.services ?? {}, word))
}

/** Compose gets the signals itself, so they are taken over only for what comes before it. */
async function whileInterruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupts = new AbortController()
  const abort = (name: NodeJS.Signals): void => interrupts.abort(name)
  for (const name of INTERRUPTS) process.on(name, abort)
  try {
    const result = await work(interrupts.signal)
    interrupts.signal.throwIfAborted()
    return result
  } catch (error) {
    throw interrupts.signal.aborted ? interruptedError() : error
  } finally {
    for (const name of INTERRUPTS) process.off(name, abort)
  }
}

async function noteResult(run: Run, before: SiteFacts, typed: ComposeArguments, exitCode: number): Promise<void> {
  const wipes = exitCode === 0 && wipesData(typed)
  if (!wipes && !CREATES.includes(typed.verb ?? '')) return
  const { stored, live } = await refreshFacts(run, before, !wipes)
  if (!wipes) return
  // The user asked to be rid of these, so they are not mounted again, even where Compose has left them.
  const named = namedServices(before, typed)
  const mounted = new Set(live.containers.flatMap(({ volumes }) => volumes))
  const released = (stored.record.project?.stores ?? []).filter(
    ({ mount, source }) => mount && !mounted.has(source) && (named.length === 0 || named.includes(mount.service)),
  )
  recordRemovedStores(
    stored.record,
    released.map(({ source }) => source),
  )
}

/** A broken definition is no reason to keep Compose from running. */
function unmanaged(checkout: Checkout, error: unknown): Site {
  if (!(error instanceof SitectlError)) throw error
  return unmanagedSite(checkout)
}

function declaredArtifacts({ checkout, definition }: Site): Artifact[] {
  try {
    return observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
  } catch (error) {
    if (error instanceof SitectlError) return []
    throw error
  }
}
