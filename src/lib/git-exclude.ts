import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname, relative, resolve, sep } from 'node:path'
import { execa } from 'execa'
import { fileError, resolveParents, unlessMissing } from './files.js'
import { gitRootOf, ignoredPaths, trackedFiles } from './git.js'
import { groupBy } from './lists.js'

/**
 * Adds those of these absolute paths that git does not track to info/exclude, also if a .gitignore covers them: another
 * branch's may not. They need not exist yet.
 */
export async function excludeFromGit(files: string[]): Promise<void> {
  // Git does not look through a symlink to a folder.
  const paths = files.map(resolveParents)
  const tracked = new Set(await trackedFiles(paths))
  const untracked = paths.filter((path) => !tracked.has(path))
  for (const [root, inside] of groupBy(untracked, (path) => gitRootOf(dirname(path)))) {
    if (root === undefined) continue
    // Worktrees and submodules keep this file elsewhere.
    const { stdout } = await execa('git', ['rev-parse', '--git-path', 'info/exclude'], { cwd: root })
    const patterns = inside.map((path) => gitPattern(relative(root, path)))
    try {
      addLines(resolve(root, stdout), patterns)
    } catch (error) {
      // A read-only .git need not stop a site whose own rules cover its files.
      if ((await ignoredPaths(inside)).length < inside.length) throw error
    }
  }
}

function addLines(file: string, lines: string[]): void {
  const text = unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? ''
  const present = text.split(/\r?\n/)
  const missing = [...new Set(lines)].filter((line) => !present.includes(line))
  if (missing.length === 0) return
  try {
    mkdirSync(dirname(file), { recursive: true })
    appendFileSync(file, `${present.at(-1) === '' ? '' : '\n'}${missing.join('\n')}\n`)
  } catch (error) {
    throw fileError('write', file, error)
  }
}

/** The line of an ignore file that matches just this path. */
export function gitPattern(path: string): string {
  return `/${path.replaceAll(sep, '/')}`.replace(/[\\*?[]| $/g, '\\$&').replace(/[\r\n]/g, '?')
}
