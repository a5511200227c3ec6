import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { folderName } from '../../compose/project.js'
import { steadyNow } from '../../lib/clock.js'
import { SitectlError } from '../../lib/errors.js'
import { fileDigest } from '../../lib/fingerprint.js'
import { headOf, historyOf } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import { sourceOf } from '../../site/data/mounting.js'
import { pruneSnapshots } from '../../snapshots/library.js'
import { type SaveRequest, saveSnapshot } from '../../snapshots/save.js'
import { recordHooksSkipped, recordStoppedForCopy } from '../../state/record-changes.js'
import type { Run } from '../run.js'
import { containersOn, type Paused, resume, stopForCopy } from '../snapshots/pause.js'
import type { SnapshotStep } from './step.js'

export async function runSnapshot(run: Run, step: SnapshotStep): Promise<undefined> {
  const { name, automatic, reason, contents, protect } = step
  const { facts, library, stores } = contents
  const { checkout } = run.site
  const { dir } = checkout
  const [history, git] = await Promise.all([historyOf(dir), headOf(dir)])
  const { credentials, unreadable } = readCredentialFiles(dir, contents.credentials)
  const paused = await containersOn(run, facts, stores, true)
  let isStopped = false
  const startAgain = async (): Promise<void> => {
    if (!isStopped) return
    isStopped = false
    await resumeOrExplain(run, paused)
  }
  const snapshot = await saveSnapshot(checkout, library, {
    name,
    automatic,
    cause: reason,
    site: { project: facts.identity.name ?? folderName(dir), rootCommits: history },
    git,
    leftOut: [...contents.leftOut, ...unreadable.map((path) => ({ name: path, reason: 'unreadable' }))],
    stores: stores.map((store) => ({
      name: store.name,
      kind: store.kind,
      database: store.database,
      services: store.services,
      source: sourceOf(store, dir),
    })),
    credentials,
    onProgress: (progress) => run.reporter.copying(progress),
    async whileStopped(copy) {
      isStopped = paused.containers.length > 0
      if (isStopped)
        run.reporter.note(
          `   stopping ${abridge(unique(paused.containers.map(({ service }) => service)))} for the copy`,
        )
      if (isStopped) recordStoppedForCopy(dir, true)
      await stopForCopy(run, paused)
      await copy()
      if (step.restart) await startAgain()
    },
  }).catch(async (error: unknown) => {
    await startAgain()
    throw automatic && error instanceof SitectlError ? notMadeError(error) : error
  })
  recordStoppedForCopy(dir, false)
  if (automatic) await pruneSnapshots(library, protect)
  if (automatic) run.reporter.saved(snapshot)
}

async function resumeOrExplain(run: Run, paused: Paused): Promise<void> {
  const { dir } = run.site.checkout
  // Docker starts a container without its hooks, so the next up has to.
  if (paused.containers.some(({ service }) => paused.model?.services[service]?.post_start))
    recordHooksSkipped(dir, steadyNow())
  try {
    await resume(run, paused)
    recordStoppedForCopy(dir, false)
  } catch (error) {
    run.reporter.warn(`The site was stopped for the copy, and could not be started again. Start it: sitectl compose up`)
    throw error
  }
}

function readCredentialFiles(
  dir: string,
  paths: string[],
): { credentials: SaveRequest['credentials']; unreadable: string[] } {
  const unreadable = paths.filter((path) => fileDigest(join(dir, path)) === undefined)
  const credentials = paths
    .filter((path) => !unreadable.includes(path))
    .map((path) => ({ path, mode: statSync(join(dir, path)).mode, content: readFileSync(join(dir, path)) }))
  return { credentials, unreadable }
}

function notMadeError({ message, code, details, advice }: SitectlError): SitectlError {
  return new SitectlError(`No snapshot could be made, so nothing else was done. ${message}`, {
    code,
    details,
    advice: [...advice, 'Or go on without a snapshot: add --no-snapshot'],
  })
}
