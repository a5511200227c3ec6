import { chmodSync, mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { withValues } from '../../compose/env-file.js'
import { openProject } from '../../compose/project.js'
import { fileError, readBytesOrEmpty } from '../../lib/files.js'
import { isMounted } from '../../site/artifacts/copy.js'
import { firstContent } from '../../site/artifacts/env-copy.js'
import { kindOf } from '../../site/artifacts/kinds.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { mountedPaths } from '../../site/artifacts/write.js'
import { optionsArtifact } from '../../site/options.js'
import type { Site } from '../../site/site.js'
import { currentRecord } from '../../state/record.js'
import { recordInitStarted } from '../../state/record-changes.js'
import type { Values } from './options.js'

/**
 * Makes the env file ahead of init, so that the answers outlast a first start that fails. On a resumed `create`, the
 * defaults leave alone what the user has since put there.
 */
export async function writeOptions(
  { checkout, definition }: Site,
  { given, defaults, resumed }: { given: Values; defaults: Values; resumed: boolean },
): Promise<void> {
  const { dir } = checkout
  const [artifact] = observeDeclaredArtifacts(dir, [optionsArtifact(definition)])
  if (!artifact) return
  const isNew = artifact.fault === 'missing'
  const values = resumed && !isNew ? given : { ...defaults, ...given }
  if (Object.keys(values).length === 0) return
  const { file } = artifact
  if (isNew) {
    kindOf(artifact).check?.(artifact, dir)
    // With this file in place, nothing else might tell the first up that init has yet to run.
    recordInitStarted(currentRecord(dir), {}, [])
  }
  const content = isNew ? firstContent(artifact, dir, values) : withValues(readBytesOrEmpty(file), values)
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileAtomic.sync(file, content, isNew ? { mode: 0o600 } : {})
  } catch (error) {
    throw fileError('write', file, error)
  }
  if (isNew && isMounted(artifact, { mounted: await mountedPaths(openProject(checkout)) })) chmodSync(file, 0o644)
}
