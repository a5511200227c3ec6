import { messageOf, SitectlError } from '../lib/errors.js'
import { stateFolders } from '../lib/user-folders.js'

/** Runs a change to the data folder, and explains its failure. */
export function changeData<T>(change: () => T): T {
  try {
    return change()
  } catch (error) {
    throw dataFolderError(error)
  }
}

export function dataFolderError(cause: unknown): SitectlError {
  return new SitectlError(`Cannot write to sitectl's data folder, ${stateFolders().data}.`, {
    code: 'StateUnwritable',
    details: [messageOf(cause)],
    advice: ['Make it writable for this user, or choose another with SITECTL_DATA_DIR.'],
  })
}
