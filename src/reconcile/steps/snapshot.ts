import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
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
import { currentRecord } from '../../state/record.js'
import { recordHooksSkipped, recordStoppedForCopy } from '../../state/record-changes.js'
import type { Run } from '../run.js'
import { containersOn, type Paused, resume, stopForCopy } from '../snapshots/pause.js'
import type { SnapshotStep } from './step.js'

const NOT_STARTED = 'The site was stopped for the copy, and could not be started again. Start it: sitectl compose up'

export async function runSnapshot(run: Run, step: SnapshotStep): Promise<undefined> {
  const { name, automatic, reason, contents, protect } = step
  const { facts, library, stores } = contents
  const { checkout } = run.site
  const { dir } = checkout
  const [history, git] = await Promise.all([historyOf(dir), headOf(dir)])
  const { credentials, unreadable } = readCredentialFiles(dir, contents.credentials)
  const paused = await containersOn(run, facts, stores, true)
  // What a killed save left stopped is not among those that this one starts again.
  const wasCutShort = currentRecord(dir).stoppedForCopy === true
  let isStopped = false
  let startFailure: unknown
  // It never throws: a whole copy is worth keeping, and a failed one has its own error to tell.
  const startAgain = async (): Promise<void> => {
    if (!isStopped) return
    isStopped = false
    startFailure = await resume(run, paused).then(
      () => undefined,
      (error: unknown) => error,
    )
    if (startFailure) run.reporter.warn(NOT_STARTED)
  }
  const noteEnd = (): void => recordStoppedForCopy(dir, wasCutShort || startFailure !== undefined)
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
      if (paused.containers.length > 0) announceStop(run, paused)
      isStopped = paused.containers.length > 0
      await stopForCopy(run, paused)
      await copy()
      if (step.restart) await startAgain()
    },
  }).catch(async (error: unknown) => {
    await startAgain()
    try {
      noteEnd()
    } catch {
      // On a full disk this fails too, and must not hide the reason.
    }
    throw automatic && error instanceof SitectlError ? notMadeError(error) : error
  })
  try {
    if (automatic || startFailure) run.reporter.saved(snapshot)
    noteEnd()
    if (startFailure) throw startFailure
    const pruned = automatic ? await pruneSnapshots(library, protect) : []
    if (pruned.length > 0) run.reporter.note(`   deleted the old automatic snapshot ${abridge(pruned)}`)
    // The step that would have started the site again does not run after an interrupt.
    await setImmediate()
    checkout.signal?.throwIfAborted()
  } catch (error) {
    await startAgain()
    throw error
  }
}

/** The record is written before the stop, since afterwards the disk may be full or the process killed. */
function announceStop({ site, reporter }: Run, { containers, model }: Paused): void {
  const { dir } = site.checkout
  // Docker starts a container without its hooks, so the next up has to.
  if (containers.some(({ service }) => model?.services[service]?.post_start)) recordHooksSkipped(dir, steadyNow())
  recordStoppedForCopy(dir, true)
  reporter.note(`   stopping ${abridge(unique(containers.map(({ service }) => service)))} for the copy`)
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
