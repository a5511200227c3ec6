import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileError } from '../../lib/files.js'
import type { RemoveFileStep } from './step.js'

export async function runRemoveFile({ dir, path }: RemoveFileStep): Promise<undefined> {
  const file = join(dir, path)
  try {
    rmSync(file, { recursive: true, force: true })
  } catch (error) {
    throw fileError('remove', file, error)
  }
}
