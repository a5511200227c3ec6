import envPaths from 'env-paths'
import { messageOf, SitectlError } from '../lib/errors.js'

/** Contexts live in `config`; records, locks and installed plugins in `data`; what can be made again in `cache`. */
export function stateFolders(): { config: string; data: string; cache: string } {
  const { config, data, cache } = envPaths('sitectl', { suffix: '' })
  const { SITECTL_CONFIG_DIR, SITECTL_DATA_DIR, SITECTL_CACHE_DIR } = process.env
  return { config: SITECTL_CONFIG_DIR || config, data: SITECTL_DATA_DIR || data, cache: SITECTL_CACHE_DIR || cache }
}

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
