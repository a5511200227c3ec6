import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { usageError } from '../lib/errors.js'
import { statIfPresent } from '../lib/files.js'
import { invalidFile } from '../lib/text-file.js'
import { stateFolders } from '../lib/user-folders.js'
import { isFolderReference } from './find.js'
import type { InstalledEntry } from './installed.js'
import { PLUGIN_FILE } from './plugin.js'

/** Where a plugin's package comes from. */
export type PackageSource =
  | { kind: 'registry'; name: string; tag: string }
  | { kind: 'url'; url: string }
  | { kind: 'tarball' | 'folder'; path: string }

const PREFIX = 'sitectl-'
const NAME_AND_TAG = /^(npm:)?((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@([\w^~<>=*][\w^~<>=*|.+ -]*))?$/

/** What the argument of `plugins install` means. */
export function packageSourceOf(typed: string): PackageSource {
  const path = resolve(typed.replace(/^file:(\/\/)?/, ''))
  const looksLocal = isFolderReference(typed) || /^file:|^[^:]*\.(tgz|tar|tar\.gz)$/.test(typed)
  if (looksLocal || (typed !== '' && existsSync(join(path, PLUGIN_FILE)))) {
    const stats = statIfPresent(path)
    if (!stats) throw invalidFile(`${path} does not exist.`, "Give a plugin's name, a tarball or a folder.")
    return { kind: stats.isDirectory() ? 'folder' : 'tarball', path }
  }
  if (/^https?:\/\//.test(typed)) return { kind: 'url', url: typed }
  const [, isExact, name, tag = 'latest'] = NAME_AND_TAG.exec(typed) ?? []
  if (!name) {
    throw usageError(
      `"${typed}" is not a plugin's name, a tarball or a folder.`,
      'For a git repository, clone it, then: sitectl plugins install ./FOLDER',
    )
  }
  const isComplete = isExact || name.startsWith('@') || name.startsWith(PREFIX)
  return { kind: 'registry', name: isComplete ? name : PREFIX + name, tag }
}

/** Where an installed plugin can be had again. */
export function storedSource({ name, tag = 'latest', url }: InstalledEntry): PackageSource {
  if (url === undefined) return { kind: 'registry', name, tag }
  if (!url.startsWith('file:')) return { kind: 'url', url }
  return { kind: 'tarball', path: resolve(stateFolders().data, url.slice('file:'.length)) }
}
