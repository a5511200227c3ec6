import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { SitectlError, usageError } from '../../lib/errors.js'
import { commandText, linesOf } from '../../lib/text.js'
import type { Run } from '../../reconcile/run.js'

type Git = (...args: string[]) => Promise<{ failed: boolean; stdout: string; stderr: string }>

/** A branch that exists, here or on a remote, is checked out. Any other starts at the source's commit. */
export async function addWorktree(
  { site, reporter }: Run,
  repository: string,
  root: string,
  branch: string | undefined,
): Promise<void> {
  const gitIn =
    (cwd: string): Git =>
    (...args) =>
      execa('git', args, { cwd, stdin: 'ignore', reject: false, cancelSignal: site.checkout.signal })
  const git = gitIn(repository)
  const added = await git('worktree', 'add', '--quiet', ...(await wordsFor(git, root, branch)))
  if (added.failed) {
    throw new SitectlError(`Git cannot make the worktree ${root}.`, {
      code: 'GitFailed',
      details: linesOf(added.stderr),
      advice: [
        'A branch can be in one worktree only. Choose another with --branch, or leave that out.',
        'If a worktree was deleted without git, make git forget it: git worktree prune',
      ],
    })
  }
  if (!existsSync(join(root, '.gitmodules'))) return
  const update = ['submodule', 'update', '--init', '--recursive']
  if ((await gitIn(root)(...update)).failed)
    reporter.warn(`The submodules could not be checked out. To see why: ${commandText(['git', '-C', root, ...update])}`)
}

async function wordsFor(git: Git, root: string, branch: string | undefined): Promise<string[]> {
  const name = branch ?? basename(root)
  const isValid = !name.startsWith('-') && !(await git('check-ref-format', `refs/heads/${name}`)).failed
  if (!isValid && branch !== undefined) throw usageError(`"${branch}" cannot be the name of a branch.`)
  const refs = isValid
    ? linesOf((await git('for-each-ref', '--format=%(refname)', `refs/heads/${name}`, `refs/remotes/*/${name}`)).stdout)
    : []
  // Unasked, a branch that happens to have the folder's name would give the copy other code.
  if (branch === undefined) return isValid && refs.length === 0 ? ['-b', name, root] : ['--detach', root]
  return refs.some((ref) => ref.endsWith(`/${name}`)) ? [root, name] : ['-b', name, root]
}
