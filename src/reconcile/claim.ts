import { resolve } from 'node:path'
import { isWithin } from '../lib/files.js'
import { historyOf } from '../lib/git.js'
import { excludeFromGit } from '../lib/git-exclude.js'
import { unique } from '../lib/lists.js'
import { exampleKeysHad } from '../site/artifacts/gained-keys.js'
import { artifactUses, credentialsAmong } from '../site/artifacts/uses.js'
import { holdingsOf } from '../site/data/claims.js'
import { libraryName } from '../site/data/library.js'
import { type DataSurvey, neighboursOf } from '../site/data/survey.js'
import type { SiteFacts } from '../site/facts.js'
import type { Site } from '../site/site.js'
import { folderIdOf } from '../state/folder-id.js'
import { withLock } from '../state/lock.js'
import { type CheckoutRecord, knowsCredentials } from '../state/record.js'
import {
  type Ownership,
  recordCredentials,
  recordExampleKeys,
  recordFirstStartDue,
  recordImages,
  recordOwnership,
} from '../state/record-changes.js'
import { brokenStores } from './guards.js'
import { trustedImages } from './image-records.js'
import { chooseMoves } from './moves/choose.js'
import { movesData } from './moves/move.js'
import { tellOfTakeover, tellOfUndecidedKeys } from './notices.js'
import { hintsFrom, type Observation, observe, type Surveyed, withRecord } from './observe/observe.js'
import { withSurvey } from './observe/with-survey.js'
import { firstStartCauses } from './plan/first-start.js'
import { preflight } from './preflight.js'
import type { Run } from './run.js'
import { writersNow } from './snapshots/writers.js'
import type { ReconcileOptions } from './steps/step.js'

/** Runs the checks, then records that the project and its data are this checkout's. */
export function claimProject<Survey extends DataSurvey>(
  { site }: Run,
  facts: SiteFacts,
  survey: Survey,
  check: (survey: Survey) => Promise<void> | void,
): Promise<CheckoutRecord> {
  return withClaims(site, facts, survey, async (current, history) => {
    await check(current)
    return recordHoldings(site, facts, current, { history })
  })
}

/** Two checkouts could otherwise both find a name, a port or a store free. */
function withClaims<Survey extends DataSurvey, Result>(
  { checkout }: Site,
  facts: SiteFacts,
  survey: Survey,
  work: (survey: Survey, history: string[]) => Promise<Result>,
): Promise<Result> {
  return withLock({ subject: 'claims', signal: checkout.signal }, async () => {
    const { history } = facts.stored.record
    const current = { ...survey, neighbours: neighboursOf(facts, survey.stores) }
    return work(current, history?.length ? history : await historyOf(checkout.dir))
  })
}

/** Claims the project for a reconcile, and records the credentials and images that it was found with. */
export async function claimForReconcile(
  run: Run,
  observation: Surveyed,
  options: ReconcileOptions,
  quiet = false,
): Promise<Surveyed> {
  const { claimed, moves } = await withClaims(run.site, observation, observation.survey, async (survey, history) => {
    const current = { ...observation, survey }
    const { moves, own, uses } = await chooseMoves(run, current, options)
    const chosen = { history, uses, ...(moves.length > 0 && { own }) }
    // What is seen under a name that is about to change is another site's.
    if (moves.some(movesData)) return { moves, claimed: recordFolder(observation, chosen) }
    await preflight(run, current, options)
    if (!quiet) tellOfTakeover(run, observation, survey)
    tellOfUndecidedKeys(run, observation)
    return { moves, claimed: recordHoldings(run.site, observation, survey, chosen) }
  })
  if (moves.some(movesData)) return { ...withRecord(observation, claimed), survey: observation.survey, moves }
  const { wanted, live } = observation
  const credentials = credentialsAmong(live.artifacts, artifactUses(observation, wanted.definition))
  const present = credentials.flatMap(({ fingerprint, ...rest }) =>
    fingerprint === undefined ? [] : [{ ...rest, fingerprint }],
  )
  // Init has git ignore what it makes. These were there before, as after the first release.
  const unrecorded = present.filter(({ path, generated }) => generated && claimed.credentials?.[path] === undefined)
  await excludeFromGit(unique(unrecorded.map(({ path, key }) => resolve(claimed.dir, key?.file ?? path))))
  // Until the project is claimed, its data has not been looked at either.
  const known = isIdentityCertain(observation) ? recordCredentials(claimed, present) : claimed
  const compared = recordExampleKeys(known, exampleKeysHad(live.artifacts))
  const record = recordFirstStartDue(compared, firstStartCauses(observation).length > 0)
  return {
    ...withRecord(observation, recordImages(record, trustedImages(observation))),
    survey: observation.survey,
    moves,
  }
}

/** Observes what a step has changed, and checks it again. `quiet` is for what the step's own commands may have made. */
export async function reobserve(
  run: Run,
  before: Observation,
  options: ReconcileOptions,
  { reuseModel = false, quiet = false } = {},
): Promise<Surveyed> {
  const { entry } = before.stored
  const observation = await observe(run, {
    entry,
    hints: hintsFrom(before),
    reuse: reuseModel ? before : undefined,
    adopt: options.adopt,
  })
  return claimForReconcile(run, await withSurvey(run, observation, options), options, quiet)
}

export function recordHoldings(site: Site, facts: SiteFacts, survey: DataSurvey, more: Ownership = {}): CheckoutRecord {
  const { identity, stored, live } = facts
  const { record } = stored
  const { name } = identity
  const startedFrom = [...live.containers, ...live.otherContainers].flatMap(({ workingDir }) => workingDir ?? [])
  const ownership = {
    plugin: site.plugin,
    library: libraryName(record),
    writers: writersNow(facts, survey.stores),
    // A store that is gone has nothing left to be broken.
    unfinishedRestore: brokenStores(facts, survey.stores).length > 0 ? record.unfinishedRestore : undefined,
    formerDirs: record.formerDirs?.filter((dir) => startedFrom.some((folder) => isWithin(dir, folder))),
    credentialsUnknown: knowsCredentials(record) ? undefined : true,
    ...(name && isIdentityCertain(facts) && holdingsOf({ ...survey, ...live, name, record, now: Date.now() })),
  }
  return recordFolder(facts, { ...ownership, ...more })
}

function recordFolder({ identity, stored }: SiteFacts, ownership: Ownership): CheckoutRecord {
  const { record, former, displaced } = stored
  const folder = { folderId: folderIdOf(record.dir), own: record.own ?? identity.applied?.own }
  return recordOwnership(record, { ...folder, ...ownership }, { displaced, superseded: former ? [former] : [] })
}

/** Whether the project's name and stores are certain. */
function isIdentityCertain({ identity }: SiteFacts): boolean {
  return !identity.provisional && identity.loaded?.model !== undefined
}
