import { relative } from 'node:path'
import { mountedHostPaths } from '../../compose/model.js'
import { isWithin } from '../../lib/files.js'
import { uncommittedPaths } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { Settings } from './find-settings.js'
import type { Place } from './folder.js'
import type { Source } from './source.js'

// Where a copy differs from its source, or is not apart from it.

/** Names what a new worktree lacks. */
export async function tellOfUncommitted(
  { run, dataFolders }: Source,
  settings: Settings,
  { repository, root }: Place,
): Promise<void> {
  if (!repository) return
  const { dir } = run.site.checkout
  const { files, folders, unknownFolders } = settings
  const known = [...files, ...folders, ...unknownFolders, ...dataFolders, root]
  const changes = (await uncommittedPaths(repository)).filter(
    (path) => !known.some((each) => isWithin(each, path) || isWithin(path, each)),
  )
  const list = (paths: string[]): string => abridge(paths.map((path) => relative(dir, path)))
  if (changes.length > 0) run.reporter.warn(`Uncommitted changes are not in the copy: ${list(changes)}`)
  if (unknownFolders.length > 0) {
    run.reporter.warn(
      `These mounted folders are not in the copy: ${list(unknownFolders)}. If they hold data, list them under data_folders.`,
    )
  }
}

/** An absolute path in a copied setting can still lead to the source. */
export function tellOfSharedFolders({ run }: Source, { identity }: SiteFacts): void {
  const model = bestModel(identity.loaded)
  const [from, to] = [run.site.checkout.dir, identity.project.dir]
  const shared = mountedHostPaths(model).filter((path) => isWithin(from, path) && !isWithin(to, path))
  if (shared.length > 0) run.reporter.warn(`The copy mounts the source's own ${abridge(unique(shared))}`)
}
