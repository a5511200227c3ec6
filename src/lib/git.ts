import { execFile } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { SitectlError } from './errors.js'
import { groupBy } from './lists.js'
import { linesOf } from './text.js'

/** The files that git tracks at or below these absolute paths. Submodules answer for their own files. */
export function trackedFiles(paths: string[]): Promise<string[]> {
  return askEachRepository(paths, (root, names) => git(root, ['--literal-pathspecs', 'ls-files', '-z', '--', ...names]))
}

/** Those of these absolute paths that git ignores, whether or not they exist. A folder ends in "/". */
export function ignoredPaths(paths: string[]): Promise<string[]> {
  return askEachRepository(paths, (root, names) =>
    git(root, ['check-ignore', '-z', '--stdin'], names.map((name) => `./${name}\0`).join('')),
  )
}

/** What every clone of this folder has in common: the root commits, each with the folder's place in the repository. */
export async function historyOf(dir: string): Promise<string[]> {
  const root = gitRootOf(dir)
  if (root === undefined) return []
  // It fails in a repository that has no commit yet.
  const commits = await git(root, ['rev-list', '--max-parents=0', 'HEAD', '--']).catch(() => '')
  return linesOf(commits).map((commit) => `${commit}:${relative(root, dir)}`)
}

/** The branch and commit that are checked out, as far as there are any. */
export async function headOf(dir: string): Promise<{ branch?: string; commit?: string } | undefined> {
  const root = gitRootOf(dir)
  const [commit, branch] = root
    ? linesOf(await git(root, ['rev-parse', 'HEAD', '--abbrev-ref', 'HEAD']).catch(() => ''))
    : []
  return commit ? { commit, branch: branch === 'HEAD' ? undefined : branch } : undefined
}

/** The files of the last commit at or below these absolute paths, which all lie in the repository at `root`. */
export async function committedFiles(root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0 || !(await headOf(root))) return []
  const names = paths.map((path) => relative(root, path) || '.')
  return pathsIn(
    root,
    await git(root, ['--literal-pathspecs', 'ls-tree', '-rz', '--name-only', 'HEAD', '--', ...names]),
  )
}

/** All that git does not track below `dir`, ignored or not. A folder with no tracked file counts as one path. */
export async function untrackedPaths(dir: string): Promise<string[]> {
  return pathsIn(dir, await git(dir, ['ls-files', '-z', '--others', '--directory']))
}

/** What `git status` lists in the repository at `root`. */
export async function uncommittedPaths(root: string): Promise<string[]> {
  const status = await git(root, ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '-unormal'])
  return pathsIn(root, status.replace(/(?<=^|\0).../g, ''))
}

export function isLinkedWorktree(dir: string): boolean {
  const root = gitRootOf(dir)
  return root !== undefined && statSync(join(root, '.git')).isFile()
}

export function gitRootOf(dir: string): string | undefined {
  if (existsSync(join(dir, '.git'))) return dir
  return dir === dirname(dir) ? undefined : gitRootOf(dirname(dir))
}

async function askEachRepository(
  paths: string[],
  ask: (root: string, names: string[]) => Promise<string>,
): Promise<string[]> {
  const answers = await Promise.all(
    [...groupBy(paths, (path) => gitRootOf(dirname(path)))].map(async ([root, inside]) => {
      if (root === undefined) return []
      const names = inside.map((path) => withSlashOf(path, relative(root, path)))
      const found = (await ask(root, names)).split('\0').filter(Boolean)
      return found.map((name) => withSlashOf(name, resolve(root, name)))
    }),
  )
  return answers.flat()
}

function pathsIn(dir: string, listing: string): string[] {
  return listing.split('\0').flatMap((name) => (name ? [resolve(dir, name)] : []))
}

function withSlashOf(original: string, path: string): string {
  return original.endsWith('/') ? `${path}/` : path
}

// Not execa: loading it would add 30 ms to every up that has work to do.
function git(root: string, args: string[], input = ''): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile('git', args, { cwd: root, maxBuffer: Number.POSITIVE_INFINITY }, (error, stdout, stderr) => {
      // check-ignore exits 1 for "none".
      if (!error || error.code === 1) return resolve(stdout)
      const advice = [
        'Make git status work in that folder, then try again.',
        ...(isLinkedWorktree(root) ? ['If the main checkout has moved, run there: git worktree repair'] : []),
      ]
      reject(
        new SitectlError(`Cannot ask git about the files in ${root}.`, {
          code: 'GitFailed',
          details: linesOf(stderr || error.message),
          advice,
        }),
      )
    })
    child.stdin?.on('error', () => {}).end(input)
  })
}
