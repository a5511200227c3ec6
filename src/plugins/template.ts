import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { fileError } from '../lib/files.js'
import { digest } from '../lib/fingerprint.js'
import { LOCK_FILE } from './lock-file.js'
import type { Plugin } from './plugin.js'
import type { CreateDefinition } from './schema.js'

/** npm leaves .gitignore out of a package, or renames it. */
const GITIGNORE_STAND_INS = ['_gitignore', '.npmignore']

export function templateFolder({ file }: Plugin, { template }: CreateDefinition): string | undefined {
  return template && resolve(dirname(file), template)
}

/** The paths in a site that sitectl writes itself. */
export function generatedPaths({ init_artifacts = [] }: CreateDefinition): string[] {
  return init_artifacts.flatMap(({ path, value_from, copy_from, key_path }) =>
    value_from || copy_from ? [path, ...(key_path ? [key_path] : [])] : [],
  )
}

export function copyTemplate(folder: string, definition: CreateDefinition, target: string): void {
  // An author who tried the site in the template's folder must not hand every new site the same secrets.
  const leftOut = [...generatedPaths(definition), LOCK_FILE, '.git'].map((path) => resolve(folder, path))
  try {
    cpSync(folder, target, { recursive: true, dereference: true, filter: (path) => !leftOut.includes(path) })
  } catch (error) {
    throw fileError('copy', folder, error)
  }
  for (const standIn of GITIGNORE_STAND_INS) {
    const found = readdirSync(target, { recursive: true, withFileTypes: true }).filter(({ name }) => name === standIn)
    for (const { parentPath } of found) {
      if (!existsSync(join(parentPath, '.gitignore')))
        renameSync(join(parentPath, standIn), join(parentPath, '.gitignore'))
    }
  }
}

/** The hash of each file in a fresh copy or clone. Symlinks and submodules are left to git. */
export function hashTemplate(root: string): Map<string, string> {
  const below = (prefix: string): string[] =>
    readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name
      if (entry.name === '.git' || path === LOCK_FILE) return []
      if (entry.isDirectory()) return existsSync(join(root, path, '.git')) ? [] : below(`${path}/`)
      return entry.isFile() ? [path] : []
    })
  return new Map(below('').map((path) => [path, digest(readFileSync(join(root, path)))]))
}

/** The template's file that a site has at this path. */
export function originalOf(folder: string, path: string): string {
  const renamed = join(folder, path.replace(/(^|\/)\.gitignore$/, '$1_gitignore'))
  return existsSync(renamed) ? renamed : join(folder, path)
}
