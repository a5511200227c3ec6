import { join } from 'node:path'
import { OWN_MARK } from '../../compose/local-settings/marks.js'
import { ownLinesIn } from '../../compose/local-settings/own-lines.js'
import type { ComposeProject } from '../../compose/project.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { stateFolders } from '../../lib/user-folders.js'

/** Holds a checkout's own values when its override file cannot. The env file then lists it. */
export const OWN_FILE = 'compose.sitectl.yml'

/** For the values that no file in the checkout can hold. */
export function passedFilesFolder(): string {
  return join(stateFolders().cache, 'own-values')
}

/** Whether the checkout's files hold own values, whatever its record says. Every run asks, so this parses no YAML. */
export function holdsOwnValues({ files, envFiles }: ComposeProject): boolean {
  return isMarked(files.override) || envFiles.some(hasOwnLines)
}

export function isMarked(composeFile: string): boolean {
  return readBytesOrEmpty(composeFile).includes(OWN_MARK)
}

export function hasOwnLines(envFile: string): boolean {
  return Object.keys(ownLinesIn(readBytesOrEmpty(envFile))).length > 0
}
