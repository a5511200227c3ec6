import { readFileSync } from 'node:fs'
import { withValues } from '../../compose/env-file.js'
import { captureDocker } from '../../docker/cli.js'
import { groupBy } from '../../lib/lists.js'
import { fingerprintAt, splitKeyPath } from '../../site/artifacts/generated-keys.js'
import { isGuarded } from '../../site/data/stores.js'
import type { Credential } from '../../snapshots/manifest.js'
import { containerWithFile, containerWithKey, snapshotWithFile, snapshotWithKey } from '../lost-secrets.js'
import type { Run } from '../run.js'
import type { SnapshotContents } from './contents.js'

export interface Rescue {
  credentials: Credential[]
  /** These are nowhere any more, so the saved data may not open. */
  lost: string[]
}

/**
 * Finds the credentials that the data was made with and that the checkout has lost. What follows a snapshot often
 * removes the container with the last copy. `saved` are the files that the snapshot holds already.
 */
export async function rescueCredentials(
  run: Run,
  { facts, stores }: SnapshotContents,
  saved: string[],
): Promise<Rescue> {
  const { project } = facts.identity
  const { secrets, credentials: fingerprints = {} } = facts.stored.record
  const declared = (run.site.definition.init_artifacts ?? []).map(({ path }) => path)
  const gone = secrets.filter(
    (path) => declared.includes(splitKeyPath(path)?.file ?? path) && fingerprintAt(project.dir, path) === undefined,
  )
  const rescue: Rescue = { credentials: [], lost: [] }
  const keys: { file: string; name: string; value: string }[] = []
  for (const path of stores.some(isGuarded) ? gone : []) {
    const [key, fingerprint = ''] = [splitKeyPath(path), fingerprints[path]]
    if (key) {
      const found = snapshotWithKey(facts, key, fingerprint) ?? (await containerWithKey(run.engine, facts, fingerprint))
      if (found && !saved.includes(key.file)) keys.push({ ...key, value: found.value })
      else rescue.lost.push(path)
      continue
    }
    const [file, reading] = [snapshotWithFile(facts, path), containerWithFile(facts, path)]
    const read = !file && reading ? await captureDocker(project, reading.slice(1)) : undefined
    const content = file ? readFileSync(file) : Buffer.from(read?.stdout ?? '')
    if (content.length > 0 && (file || read?.ok)) rescue.credentials.push({ path, mode: 0o600, content })
    else rescue.lost.push(path)
  }
  for (const [path, own] of groupBy(keys, ({ file }) => file)) {
    const content = withValues(Buffer.alloc(0), Object.fromEntries(own.map(({ name, value }) => [name, value])))
    rescue.credentials.push({ path, mode: 0o600, keys: own.map(({ name }) => name), content })
  }
  return rescue
}
