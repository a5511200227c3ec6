import { lstatSync } from 'node:fs'
import { type FileToReplace, fileToReplace } from '../../lib/files.js'
import { invalidFile, readTextFile } from '../../lib/text-file.js'

/** The override file as it was found. */
export interface OverrideFile extends FileToReplace {
  text: string | undefined
}

export function readOverrideFile(path: string): OverrideFile {
  const text = readTextFile(path)
  if (text === undefined && lstatSync(path, { throwIfNoEntry: false })) {
    throw invalidFile(`${path} is a symlink to a file that does not exist.`, 'Create that file, or remove the link.')
  }
  return { ...fileToReplace(path), text }
}
