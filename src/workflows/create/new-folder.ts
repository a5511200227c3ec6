import { readdirSync } from 'node:fs'
import { SitectlError } from '../../lib/errors.js'
import { statIfPresent, unlessMissing } from '../../lib/files.js'
import { SITE_FILE } from '../../state/files.js'

/** What a folder that is to be filled already holds. */
export function entriesOf(dir: string): string[] {
  if (statIfPresent(dir)?.isDirectory() === false) {
    throw new SitectlError(`${dir} is a file, not a folder.`, {
      code: 'FolderNotEmpty',
      advice: ['Choose another --path.'],
    })
  }
  // macOS leaves this in any folder that the Finder has shown.
  return (unlessMissing(dir, (path) => readdirSync(path)) ?? []).filter((name) => name !== '.DS_Store')
}

export function notEmptyError(dir: string): SitectlError {
  const isSite = entriesOf(dir).includes(SITE_FILE)
  return new SitectlError(`The folder ${dir} is not empty.`, {
    code: 'FolderNotEmpty',
    advice: [
      'Choose a new or empty folder with --path.',
      ...(isSite ? ['To start the site that is there, run sitectl up in it.'] : []),
    ],
  })
}
