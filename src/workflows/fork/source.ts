import { resolve } from 'node:path'
import { isAlive } from '../../docker/containers.js'
import { SitectlError } from '../../lib/errors.js'
import { claimProject } from '../../reconcile/claim.js'
import { checkCanStartAgain, checkNoUnfinishedRestore, checkOwnership } from '../../reconcile/guards.js'
import { waysToGetBack } from '../../reconcile/lost-secrets.js'
import { chooseMoves } from '../../reconcile/moves/choose.js'
import { observeSite } from '../../reconcile/observe/observe-site.js'
import { readWholeSite } from '../../reconcile/observe/whole-site.js'
import { withSurvey } from '../../reconcile/observe/with-survey.js'
import type { Run } from '../../reconcile/run.js'
import { contentsOf, type SnapshotContents } from '../../reconcile/snapshots/contents.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { artifactUses, credentialsAmong } from '../../site/artifacts/uses.js'
import { guardedData, lostCredentials, secretLostError } from '../../site/data/credentials.js'
import { surveyData } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { type CheckoutRecord, knowsCredentials } from '../../state/record.js'
import { recordOwnership } from '../../state/record-changes.js'

/** The site that is forked. */
export interface Source {
  run: Run
  facts: SiteFacts
  /** What a snapshot of it would hold, which is also what a fork copies. */
  contents: SnapshotContents
  /** Absolute, and whether or not they exist. */
  dataFolders: string[]
}

/** Reads the site, checks that its data is whole and can be opened, and claims it. The caller holds its lock. */
export async function openSource(run: Run): Promise<Source> {
  const { definition, checkout } = run.site
  const found = await readWholeSite(run)
  const survey = await surveyData(found, definition, run.engine)
  checkNoUnfinishedRestore(found, survey.stores)
  checkCanStartAgain(found, found.live.containers.filter(isAlive))
  const artifacts = observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
  const lost = lostCredentials(credentialsAmong(artifacts, artifactUses(found, definition)), found.stored.record)
  const guarded = guardedData(survey.stores)
  const ways = await waysToGetBack(run.engine, found, lost)
  // With a claim, its names count as taken even if it has no container.
  const record = await claimProject(run, found, survey, (current) => {
    checkOwnership(run, found, current)
    if (lost.length > 0 && guarded.length > 0 && knowsCredentials(found.stored.record))
      throw secretLostError(lost, guarded, found.identity.name, ways)
  })
  const facts = { ...found, stored: { record: record.uses ? record : await recordUses(run, record), damaged: false } }
  const dataFolders = survey.stores.flatMap(({ kind, source }) =>
    kind === 'folder' ? [resolve(checkout.dir, source)] : [],
  )
  return { run, facts, contents: contentsOf(facts, survey, definition), dataFolders }
}

/** No up has noted this site's ports and fixed names yet. While it is stopped, the copy would take them. */
async function recordUses(run: Run, record: CheckoutRecord): Promise<CheckoutRecord> {
  try {
    const options = { noSnapshot: true }
    const { moves, uses } = await chooseMoves(run, await withSurvey(run, await observeSite(run), options), options)
    return moves.length === 0 ? recordOwnership(record, { uses }) : record
  } catch (error) {
    // A site whose files do not load can still be copied to a branch where they do.
    if (error instanceof SitectlError && !run.site.checkout.signal?.aborted) return record
    throw error
  }
}
