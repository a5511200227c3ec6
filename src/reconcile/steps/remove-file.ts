import { lstatSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileError } from '../../lib/files.js'
import { keepingOwnLines } from '../../site/artifacts/env-copy.js'
import type { Run } from '../run.js'
import type { RemoveFileStep } from './step.js'

export async function runRemoveFile({ site }: Run, { dir, path, throughDocker }: RemoveFileStep): Promise<undefined> {
  const file = join(dir, path)
  if (throughDocker) await (await import('../../docker/archive.js')).emptyFolder(site.checkout, file)
  try {
    // This user may not even look into it.
    if (throughDocker) rmdirSync(file)
    // Without its own name, plain Compose in this checkout would act on another one.
    const kept = keepingOwnLines(file, Buffer.alloc(0))
    if (kept.length > 0 && !lstatSync(file).isSymbolicLink()) writeFileSync(file, kept)
    else rmSync(file, { recursive: true, force: true })
  } catch (error) {
    throw fileError('remove', file, error)
  }
}
