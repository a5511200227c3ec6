import { existsSync, mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { fileToReplace, isWithin } from '../../lib/files.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { replaceFile } from '../../lib/replace-file.js'
import type { Edit } from './place.js'

export async function writeEdits(dir: string, edits: Edit[]): Promise<void> {
  const created = edits.filter(({ path, content }) => content && !existsSync(path)).map(({ path }) => path)
  await excludeFromGit(created.filter((path) => isWithin(dir, path)))
  for (const path of created) mkdirSync(dirname(path), { recursive: true })
  for (const { path, content } of edits) replaceFile(fileToReplace(path), content)
}
