import { lstatSync, mkdirSync, rmdirSync, statSync } from 'node:fs'
import { basename, dirname, relative, resolve } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { findOverride } from '../../compose/files.js'
import { readOverrideFile } from '../../compose/local-settings/file.js'
import { withoutOwnLines } from '../../compose/local-settings/own-lines.js'
import { withoutOwnValues } from '../../compose/local-settings/own-values.js'
import {
  fileError,
  isEmptyFolder,
  isWithin,
  readBytesOrEmpty,
  resolveParents,
  statIfPresent,
  unlessMissing,
} from '../../lib/files.js'
import { gitRootOf, ignoredPaths } from '../../lib/git.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { abridge } from '../../lib/text.js'
import { guardSecret } from '../../site/artifacts/random-secret.js'
import { OWN_FILE } from '../../site/own-values/marks.js'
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
  const files = pairsOf(settings.files).flatMap(({ from, to: usual }) => {
    const isOverride = from === project.files.override
    const to = (isOverride && findOverride(place.dir)) || usual
    const content = sharedContent(from, isOverride)
    return content ? [{ from, to, content, present: sharedContent(to, isOverride) }] : []
  })
  // Own values that stand alone in a file are written again from the record.
  const missing = files.filter(({ to, present }) => isFree(to) || (!present && lstatSync(to).isFile()))
  const folders = pairsOf(settings.folders).filter(({ to }) => isFree(to))
  const ignored = await ignoredPaths([...missing, ...folders].map(({ from }) => from))
  // A worktree shares the source's list, so a file that the source may yet commit must stay off it.
  await excludeFromGit([...missing, ...folders].filter(({ from }) => ignored.includes(from)).map(({ to }) => to))

  for (const { from, to } of folders) {
    mkdirSync(dirname(to), { recursive: true })
    await copyFolder(from, to, [...dataFolders, ...settings.files], project.signal)
  }
  const declared = files.map(({ to }) => to)
  for (const { from, to, content } of missing) writeCopy(from, to, content, place.dir, declared)

  const short = ({ to }: { to: string }): string => relative(place.dir, to)
  const copied = [...missing, ...folders].map(short)
  const kept = files.filter((file) => !missing.includes(file) && !file.present?.equals(file.content)).map(short)
  if (copied.length > 0) run.reporter.note(`Copied ${abridge(copied, 8)}`)
  if (kept.length > 0) run.reporter.note(`The copy keeps its own ${abridge(kept, 8)}`)
  return { copied, kept }
}

/** Where the copy has this file of the source. */
export function counterpart({ facts }: Source, { dir }: Place, path: string): string {
  return resolve(dir, relative(facts.identity.project.dir, path))
}

/** A file without its checkout's own name, ports and object names. `undefined` if nothing else is in it. */
function sharedContent(path: string, isOverride: boolean): Buffer | undefined {
  if (basename(path) === OWN_FILE || !statIfPresent(path)?.isFile()) return undefined
  if (isOverride) {
    const text = withoutOwnValues(readOverrideFile(path))
    return text === undefined ? undefined : Buffer.from(text)
  }
  const whole = readBytesOrEmpty(path)
  const content = withoutOwnLines(whole)
  return content.length === 0 && whole.length > 0 ? undefined : content
}

/** Docker leaves an empty folder in the place of a mounted file that is missing. */
function isFree(path: string): boolean {
  const stats = unlessMissing(path, (each) => lstatSync(each))
  return !stats || (stats.isDirectory() && isEmptyFolder(path))
}

function writeCopy(from: string, to: string, content: Buffer, dir: string, declared: string[]): void {
  try {
    mkdirSync(dirname(to), { recursive: true })
    if (statIfPresent(to)?.isDirectory()) rmdirSync(to)
    const { mode } = statSync(from)
    // A secret's folder may be what keeps it private.
    const isGuarded = dirname(to) !== dir && (statSync(dirname(from)).mode & 0o077) === 0
    const allowed = isGuarded ? guardSecret(to, { dir, declared, mounted: [] }) | 0o700 : 0o777
    writeFileAtomic.sync(to, content, { mode: mode & allowed })
  } catch (error) {
    throw fileError('write', to, error)
  }
}
