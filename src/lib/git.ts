import { existsSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { execa } from 'execa'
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

function withSlashOf(original: string, path: string): string {
  return original.endsWith('/') ? `${path}/` : path
}

async function git(root: string, args: string[], input = ''): Promise<string> {
  const result = await execa('git', args, { cwd: root, input, reject: false })
  // check-ignore exits 1 for "none".
  if (result.exitCode === 0 || result.exitCode === 1) return result.stdout
  throw new SitectlError(`Cannot ask git about the files in ${root}.`, {
    code: 'GitFailed',
    details: linesOf(result.stderr || (result.originalMessage ?? '')),
    advice: ['Make git status work in that folder, then try again.'],
  })
}
