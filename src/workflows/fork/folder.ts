import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { composeFiles } from '../../compose/files.js'
import { SitectlError, usageError } from '../../lib/errors.js'
import { isWithin, realPathIfPresent, resolveParents, statIfPresent } from '../../lib/files.js'
import { committedFiles, gitRootOf, headOf, isLinkedWorktree } from '../../lib/git.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { commandText } from '../../lib/text.js'
import { type Checkout, isCheckout } from '../../state/checkout.js'
import { copyFolder } from './copy-folder.js'
import type { Source } from './source.js'
import { addWorktree } from './worktree.js'

/** Where a copy goes. Paths are real ones. */
export interface Place {
  /** What the user named. */
  root: string
  /** The site's folder, which lies below `root` if the source lies below its repository's. */
  dir: string
  /** The source's repository, unless git has none of the site's files. */
  repository: string | undefined
  branch: string | undefined
}

/** Checks the path, and changes nothing. */
export async function choosePlace(source: Checkout, path: string, branch: string | undefined): Promise<Place> {
  const root = realPathIfPresent(resolve(path)) ?? resolveParents(resolve(path))
  if (statIfPresent(root)?.isFile()) throw usageError(`${root} is a file.`, 'Name a new folder, or a checkout.')
  const gitRoot = gitRootOf(source.dir)
  const repository = gitRoot && (await committedFiles(gitRoot, [source.dir])).length > 0 ? gitRoot : undefined
  const below = join(root, relative(repository ?? source.dir, source.dir))
  const dir = isNew(root) || existsSync(below) ? below : root
  if (isWithin(dir, source.dir) && (dir === source.dir || !holdsSite(source, dir)))
    throw usageError(
      `${path} ${dir === source.dir ? 'is' : 'holds'} the site that is to be copied.`,
      'Name a new folder, such as ../review.',
    )
  const place = { root, dir, repository, branch }
  await (isNew(root) ? checkCanMake(source, place) : checkIsCheckout(source, place))
  return place
}

export function isNew(root: string): boolean {
  return !existsSync(root) || readdirSync(root).length === 0
}

/** Makes a worktree, or outside git a plain copy without the data folders and without `settings`. */
export async function makeFolder({ run, dataFolders }: Source, place: Place, settings: string[]): Promise<void> {
  const { root, dir, repository, branch } = place
  const { checkout } = run.site
  const holder = dataFolders.find((folder) => isWithin(realPathIfPresent(folder) ?? folder, root))
  if (holder) throw usageError(`${root} lies in the site's data folder ${holder}.`, 'Name a folder outside of it.')
  mkdirSync(dirname(root), { recursive: true })
  if (!repository) {
    await copyFolder(checkout.dir, root, [...dataFolders, ...settings], checkout.signal)
    run.reporter.note(`Copied the folder to ${root}, since git has no commit of it.`)
    return
  }
  await addWorktree(run, repository, root, branch)
  if (isWithin(repository, root)) await excludeFromGit([root])
  const head = await headOf(root)
  run.reporter.note(`Made the worktree ${root}, on ${head?.branch ? `the branch ${head.branch}` : 'no branch'}.`)
  if (existsSync(dir)) return
  throw new SitectlError(`The branch ${branch} has no folder ${relative(root, dir)}.`, {
    code: 'CheckoutNotFound',
    advice: [`Remove the worktree, and choose another branch: ${commandText(['git', 'worktree', 'remove', root])}`],
  })
}

async function checkCanMake(source: Checkout, { root, repository, branch }: Place): Promise<void> {
  if (repository) return
  if (branch !== undefined)
    throw usageError(`Git has no commit of ${source.dir}, so there are no branches.`, 'Leave out --branch.')
  if (isWithin(source.dir, root))
    throw usageError(`${root} lies in the folder that is to be copied.`, 'Name a folder outside of it.')
}

async function checkIsCheckout(source: Checkout, { root, dir, branch }: Place): Promise<void> {
  if (!holdsSite(source, dir)) {
    throw new SitectlError(`${root} is neither empty nor a checkout of this site.`, {
      code: 'FolderNotEmpty',
      advice: ['Name a new folder, or a checkout that has no data.'],
    })
  }
  if (branch === undefined || (await headOf(dir))?.branch === branch) return
  throw usageError(
    `${root} exists, and is not on the branch ${branch}.`,
    `Switch it first: ${commandText(['git', '-C', root, 'switch', branch])}`,
    'Or leave out --branch, to use it as it is.',
  )
}

/** The site's own files may all be untracked. Then a worktree that an earlier try has made is still its place. */
function holdsSite(source: Checkout, dir: string): boolean {
  const [first] = composeFiles(source).loaded
  const hasComposeFile =
    first !== undefined && isWithin(source.dir, first) && existsSync(join(dir, relative(source.dir, first)))
  return isCheckout(dir) || hasComposeFile || (isLinkedWorktree(dir) && isSamePlaceInRepository(source.dir, dir))
}

function isSamePlaceInRepository(one: string, other: string): boolean {
  const [a, b] = [one, other].map((dir) => relative(gitRootOf(dir) ?? dir, dir))
  return a === b
}
