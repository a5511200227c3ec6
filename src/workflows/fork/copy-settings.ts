import { existsSync, lstatSync, mkdirSync, readFileSync, rmdirSync, statSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { assignmentsIn, withValues } from '../../compose/env-file.js'
import { findOverride } from '../../compose/files.js'
import { folderName } from '../../compose/project.js'
import { fileError, isWithin, unlessMissing } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { gitRootOf, ignoredPaths } from '../../lib/git.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { abridge } from '../../lib/text.js'
import { isEmptyFolder, resolveParents } from '../../site/artifacts/observe.js'
import { guardSecret } from '../../site/artifacts/random-secret.js'
import { copyFolder } from './copy-folder.js'
import type { Settings } from './find-settings.js'
import type { Place } from './folder.js'
import type { Source } from './source.js'

/** Paths are relative to the copy. */
export interface CopiedSettings {
  copied: string[]
  /** The copy has its own, which differs. */
  kept: string[]
}

/** Gives the copy the settings that it lacks. It replaces nothing. */
export async function copySettings(source: Source, settings: Settings, place: Place): Promise<CopiedSettings> {
  const { run, facts, dataFolders } = source
  const { project } = facts.identity
  const bounds = place.repository ? (gitRootOf(place.dir) ?? place.dir) : place.dir
  const pairsOf = (paths: string[]): { from: string; to: string }[] =>
    paths
      .map((from) => ({ from, to: counterpart(source, place, from) }))
      .filter(({ to }) => isWithin(bounds, resolveParents(to)))
  // Compose loads only one override file, so the source's could hide the copy's.
  const files = pairsOf(settings.files).map(({ from, to }) => ({
    from,
    to: (from === project.files.override && findOverride(place.dir)) || to,
    content: contentFor(source, place, from),
  }))
  const missing = files.filter(({ to, content }) => content && isFree(to))
  const folders = pairsOf(settings.folders).filter(({ to }) => isFree(to))
  const ignored = await ignoredPaths([...missing, ...folders].map(({ from }) => from))
  // A worktree shares the source's list, so a file that the source may yet commit must stay off it.
  await excludeFromGit([...missing, ...folders].filter(({ from }) => ignored.includes(from)).map(({ to }) => to))

  for (const { from, to } of folders) {
    mkdirSync(dirname(to), { recursive: true })
    await copyFolder(from, to, [...dataFolders, ...settings.files], project.signal)
  }
  const declared = files.map(({ to }) => to)
  for (const { from, to, content } of missing) if (content) writeCopy(from, to, content, place.dir, declared)

  const short = ({ to }: { to: string }): string => relative(place.dir, to)
  const copied = [...missing, ...folders].map(short)
  const kept = files.filter(({ to, content }) => content && fileDigest(to) !== digest(content)).map(short)
  if (copied.length > 0) run.reporter.note(`Copied ${abridge(copied, 8)}`)
  if (kept.length > 0) run.reporter.note(`The copy keeps its own ${abridge(kept, 8)}`)
  return { copied, kept }
}

/** Where the copy has this file of the source. */
export function counterpart({ facts }: Source, { dir }: Place, path: string): string {
  return resolve(dir, relative(facts.identity.project.dir, path))
}

/** The file without what makes the source the source. `undefined` if nothing else is in it. */
function contentFor({ facts }: Source, { dir }: Place, path: string): Buffer | undefined {
  const { files, envFiles } = facts.identity.project
  const content = unlessMissing(path, (file) => readFileSync(file))
  if (!content) return undefined
  if (path === files.override) return content
  const setsName =
    envFiles.includes(path) && assignmentsIn(content).some(({ key, value }) => key === 'COMPOSE_PROJECT_NAME' && value)
  return setsName ? withValues(content, { COMPOSE_PROJECT_NAME: folderName(dir) }) : content
}

/** Docker leaves an empty folder in the place of a mounted file that is missing. */
function isFree(path: string): boolean {
  const stats = unlessMissing(path, (each) => lstatSync(each))
  return !stats || (stats.isDirectory() && isEmptyFolder(path))
}

function writeCopy(from: string, to: string, content: Buffer, dir: string, declared: string[]): void {
  try {
    mkdirSync(dirname(to), { recursive: true })
    if (existsSync(to)) rmdirSync(to)
    const { mode } = statSync(from)
    // A secret's folder may be what keeps it private.
    const isGuarded = dirname(to) !== dir && (statSync(dirname(from)).mode & 0o077) === 0
    const allowed = isGuarded ? guardSecret(to, { dir, declared, mounted: [] }) | 0o700 : 0o777
    writeFileAtomic.sync(to, content, { mode: mode & allowed })
  } catch (error) {
    throw fileError('write', to, error)
  }
}
