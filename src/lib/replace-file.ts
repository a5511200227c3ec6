import { accessSync, constants, rmSync } from 'node:fs'
import writeFileAtomic from 'write-file-atomic'
import { type FileToReplace, fileError, statIfPresent } from './files.js'

/** Writes atomically, keeping mode, owner and symlink. `undefined` deletes the file. */
export function replaceFile({ path, realPath, mode }: FileToReplace, content: string | Buffer | undefined): void {
  try {
    // Renaming over a read-only file would succeed.
    if (statIfPresent(realPath)) accessSync(realPath, constants.W_OK)
    if (content === undefined) rmSync(realPath, { force: true })
    else writeFileAtomic.sync(realPath, content, { mode })
  } catch (error) {
    throw fileError('write', path, error)
  }
}
