import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { excludeFromGit } from '../../src/lib/git-exclude.js'

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd, encoding: 'utf8' })

function repository() {
  const root = mkdtempSync(join(tmpdir(), 'sitectl-exclude-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const main = join(root, 'main')
  git(root, 'init', '-q', '--template=', 'main')
  writeFileSync(join(main, '.gitignore'), 'ignored\n')
  git(main, 'add', '.')
  git(main, 'commit', '-qm', 'first')
  return { root, main, exclude: join(main, '.git/info/exclude') }
}

test('only what git does not track is excluded, once, also in a subfolder of a worktree behind a symlink', async () => {
  const { root, main, exclude } = repository()
  await excludeFromGit([join(root, 'outside'), join(main, '.gitignore')])
  expect(existsSync(exclude)).toBe(false)

  git(main, 'worktree', 'add', '-q', '../tree')
  mkdirSync(join(root, 'tree/café [1]'))
  symlinkSync('tree/café [1]', join(root, 'link'))
  const file = join(root, 'link/.env')
  writeFileSync(file, '')
  await excludeFromGit([file, file])
  await excludeFromGit([file])
  expect(readFileSync(exclude, 'utf8')).toBe('/café \\[1]/.env\n')
  expect(git(join(root, 'tree'), 'status', '--porcelain')).toBe('')
})

test("a file that one branch's .gitignore covers stays ignored on another", async () => {
  const { main } = repository()
  writeFileSync(join(main, 'ignored'), 'secret')
  await excludeFromGit([join(main, 'ignored')])
  git(main, 'switch', '-q', '--orphan', 'other')
  expect([existsSync(join(main, '.gitignore')), git(main, 'status', '--porcelain')]).toEqual([false, ''])
})
