import type { ComposeProject } from '../../compose/project.js'
import { SitectlError } from '../../lib/errors.js'
import { shortPath } from '../../lib/files.js'
import { trackedFiles } from '../../lib/git.js'
import { commandText } from '../../lib/text.js'
import { isMarked } from './marks.js'

/** Own values that were committed are every clone's, and would win over the ones that this checkout is about to get. */
export async function checkOwnValuesUntracked({ dir, files }: ComposeProject): Promise<void> {
  const [tracked] = await trackedFiles(files.loaded.filter(isMarked))
  if (!tracked) return
  const file = shortPath(dir, tracked)
  throw new SitectlError(`Git tracks ${file}, which holds the name or ports that sitectl gave to one checkout.`, {
    code: 'LocalSettingsTracked',
    advice: [`Take it out of git, and commit that: ${commandText(['git', 'rm', '--cached', file])}`],
  })
}
