import { accessSync, constants, lstatSync, rmSync } from 'node:fs'
import writeFileAtomic from 'write-file-atomic'
import { fileError, realPathIfPresent, statIfPresent } from '../../lib/files.js'
import { invalidFile, readTextFile } from '../../lib/text-file.js'

/** The override file as it was found. */
export interface OverrideFile {
  path: string
  /** Where the text is, which differs from `path` behind a symlink. */
  realPath: string
  text: string | undefined
  mode: number
}

export function readOverrideFile(path: string): OverrideFile {
  const text = readTextFile(path)
  if (text === undefined && lstatSync(path, { throwIfNoEntry: false })) {
    throw invalidFile(`${path} is a symlink to a file that does not exist.`, 'Create that file, or remove the link.')
  }
  return { ...fileAt(path), text }
}

export function fileAt(path: string): Omit<OverrideFile, 'text'> {
  // A new file is private, because a build arg may be a token.
  const mode = Number(statIfPresent(path)?.mode ?? 0o600) & 0o7777
  return { path, realPath: realPathIfPresent(path) ?? path, mode }
}

/** Writes atomically, keeping mode, owner and symlink. `undefined` deletes the file. */
export function writeOverrideFile(
  { path, realPath, mode }: Omit<OverrideFile, 'text'>,
  text: string | Buffer | undefined,
): void {
  try {
    // Renaming over a read-only file would succeed.
    if (statIfPresent(realPath)) accessSync(realPath, constants.W_OK)
    if (text === undefined) rmSync(realPath, { force: true })
    else writeFileAtomic.sync(realPath, text, { mode })
  } catch (error) {
    throw fileError('write', path, error)
  }
}
