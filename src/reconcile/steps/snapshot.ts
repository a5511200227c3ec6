import { statSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { folderName } from '../../compose/project.js'
import { SitectlError } from '../../lib/errors.js'
import { fileDigest } from '../../lib/fingerprint.js'
import { headOf, historyOf } from '../../lib/git.js'
import { abridge } from '../../lib/text.js'
import { readCopy } from '../../site/artifacts/env-copy.js'
import { sourceOf } from '../../site/data/mounting.js'
import { pruneSnapshots } from '../../snapshots/library.js'
import { type SaveRequest, saveSnapshot } from '../../snapshots/save.js'
import type { Run } from '../run.js'
import { keysToSave } from '../snapshots/env-keys.js'
import { rescueCredentials } from '../snapshots/lost-credentials.js'
import { pauseFor } from '../snapshots/pause.js'
import type { SnapshotStep } from './step.js'

export async function runSnapshot(run: Run, step: SnapshotStep): Promise<undefined> {
  const { name, automatic, reason, contents, protect } = step
  const { facts, library, stores } = contents
  const { checkout } = run.site
  const { dir } = checkout
  const [history, git] = await Promise.all([historyOf(dir), headOf(dir)])
  const { credentials, unreadable } = readCredentialFiles(dir, contents.credentials)
  const present = [...credentials, ...keysToSave(dir, run.site.definition, contents.credentials)]
  const rescue = await rescueCredentials(
    run,
    contents,
    present.map(({ path }) => path),
  )
  const pause = await pauseFor(run, facts, stores)
  const snapshot = await saveSnapshot(checkout, library, {
    name,
    automatic,
    cause: reason,
    site: {
      project: facts.identity.name ?? folderName(dir),
      rootCommits: history.length > 0 ? history : (facts.stored.record.history ?? []),
    },
    git,
    firstStartDue: facts.stored.record.firstStartDue,
    leftOut: [
      ...contents.leftOut,
      ...unreadable.map((path) => ({ name: path, reason: 'unreadable' })),
      ...rescue.lost.map((path) => ({ name: path, reason: 'lost' })),
    ],
    stores: stores.map((store) => ({
      name: store.name,
      kind: store.kind,
      database: store.database,
      services: store.services,
      source: sourceOf(store, dir),
    })),
    credentials: [...present, ...rescue.credentials],
    onProgress: (progress) => run.reporter.copying(progress),
    async whileStopped(copy) {
      await pause.stop()
      await copy()
      if (step.restart) await pause.startAgain()
    },
  }).catch(async (error: unknown) => {
    await pause.abandon()
    throw automatic && error instanceof SitectlError ? notMadeError(error) : error
  })
  try {
    if (automatic || pause.hasFailed()) run.reporter.saved(snapshot)
    pause.end()
    const pruned = automatic ? await pruneSnapshots(library, protect) : []
    if (pruned.length > 0) run.reporter.note(`   deleted the old automatic snapshot ${abridge(pruned)}`)
    // The step that would have started the site again does not run after an interrupt.
    await setImmediate()
    checkout.signal?.throwIfAborted()
  } catch (error) {
    await pause.startAgain()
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
    .map((path) => ({ path, mode: statSync(join(dir, path)).mode, content: readCopy(join(dir, path)) }))
  return { credentials, unreadable }
}

function notMadeError({ message, code, details, advice }: SitectlError): SitectlError {
  return new SitectlError(`No snapshot could be made, so nothing else was done. ${message}`, {
    code,
    details,
    advice: [...advice, 'Or go on without a snapshot: add --no-snapshot'],
  })
}
