import { join } from 'node:path'
import { isEditable, withValues } from '../../compose/env-file.js'
import { readBytesOrEmpty, staysWithin } from '../../lib/files.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { generatedValues, keyPath } from '../../site/artifacts/generated-keys.js'
import type { Artifact } from '../../site/artifacts/kind.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { artifactUses } from '../../site/artifacts/uses.js'
import { mountedPaths, restoreEnvKeys } from '../../site/artifacts/write.js'
import type { SiteFacts } from '../../site/facts.js'
import type { Snapshot } from '../../snapshots/library.js'
import type { Credential } from '../../snapshots/manifest.js'
import { currentRecord } from '../../state/record.js'
import { recordCopies } from '../../state/record-changes.js'

// Of an env file, a snapshot holds the generated keys. The rest is the user's, and may open other services.

/** One credential for each env file that is not among those saved `whole`. */
export function keysToSave(dir: string, definition: CreateDefinition, whole: string[]): Credential[] {
  return envFilesOf(dir, definition).flatMap((artifact) => {
    const values = generatedValues(artifact, readBytesOrEmpty(artifact.file))
    if (values.size === 0 || whole.includes(artifact.path)) return []
    const content = withValues(Buffer.alloc(0), Object.fromEntries(values))
    return [{ path: artifact.path, mode: 0o600, keys: [...values.keys()], content }]
  })
}

/** The keys, as PATH:KEY, that have another value in the snapshot. */
export function differingKeys(
  dir: string,
  definition: CreateDefinition,
  snapshot: Snapshot,
): { path: string; exists: boolean }[] {
  return envFilesOf(dir, definition).flatMap((artifact) => {
    const now = generatedValues(artifact, readBytesOrEmpty(artifact.file))
    return [...savedValues(dir, artifact, snapshot)]
      .filter(([key, value]) => now.get(key) !== value)
      .map(([key]) => ({ path: keyPath(artifact.path, key), exists: now.has(key) }))
  })
}

/** Puts back the keys among these credentials. */
export async function restoreKeys(
  facts: SiteFacts,
  definition: CreateDefinition,
  snapshot: Snapshot,
  paths: string[],
): Promise<void> {
  const { project } = facts.identity
  for (const artifact of envFilesOf(project.dir, definition)) {
    const values = [...savedValues(project.dir, artifact, snapshot)].filter(([key]) =>
      paths.includes(keyPath(artifact.path, key)),
    )
    if (values.length === 0) continue
    await excludeFromGit([artifact.file])
    const context = { ...artifactUses(facts, definition), declared: [], mounted: await mountedPaths(project) }
    recordCopies(currentRecord(project.dir), await restoreEnvKeys(artifact, Object.fromEntries(values), context))
  }
}

/** A snapshot may be a stranger's, so the definition says which keys count. */
function savedValues(dir: string, artifact: Artifact, { folder, credentials }: Snapshot): Map<string, string> {
  const saved = credentials.find(({ path }) => path === artifact.path)
  const canChange = staysWithin(dir, artifact.file) && isEditable(readBytesOrEmpty(artifact.file))
  return saved && canChange ? generatedValues(artifact, readBytesOrEmpty(join(folder, saved.file))) : new Map()
}

function envFilesOf(dir: string, { init_artifacts = [] }: CreateDefinition): Artifact[] {
  return observeDeclaredArtifacts(
    dir,
    init_artifacts.filter(({ generate }) => generate),
  )
}
