import { excludeFromGit } from '../../lib/git-exclude.js'
import { addLocalSettings } from './document.js'
import { readOverrideFile, writeOverrideFile } from './file.js'

/** Gives the project this name in this checkout. The caller holds the checkout's lock. */
export async function saveLocalName(overrideFile: string, name: string): Promise<void> {
  const file = readOverrideFile(overrideFile)
  const text = addLocalSettings(file, [{ path: ['name'], value: name }])
  if (file.text === undefined) await excludeFromGit([file.path])
  if (text !== file.text) writeOverrideFile(file, text)
}
