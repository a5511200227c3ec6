import { type BigIntStats, existsSync, opendirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import { hasErrorCode, SitectlError } from './errors.js'
import { ifAllowed } from './if-allowed.js'

/** Runs a file operation. Absence is `undefined`; being unable to look is an error, never absence. */
export function unlessMissing<T>(path: string, operation: (path: string) => T): T | undefined {
  try {
    return operation(path)
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT', 'ENOTDIR')) return undefined
    throw fileError('read', path, error)
  }
}

export function statIfPresent(path: string): BigIntStats | undefined {
  return unlessMissing(path, () => statSync(path, { bigint: true, throwIfNoEntry: false }))
}

export function realPathIfPresent(path: string): string | undefined {
  return unlessMissing(path, () => realpathSync.native(path))
}

/** For comparing with other people's folders, where being unable to look is no error. */
export function realPathIfReachable(path: string): string | undefined {
  // It may be deleted between the two calls. The first is there because an error takes long to make.
  return existsSync(path) ? ifAllowed(() => realpathSync.native(path)) : undefined
}

/** Empty unless there is such a file. */
export function readBytesOrEmpty(file: string): Buffer {
  return (statIfPresent(file)?.isFile() && unlessMissing(file, (path) => readFileSync(path))) || Buffer.alloc(0)
}

export function isEmptyFolder(folder: string): boolean {
  const listing = unlessMissing(folder, opendirSync)
  const first = listing?.readSync()
  listing?.closeSync()
  return first === null
}

/** The path with its folders' symlinks resolved, as far as those folders exist. */
export function resolveParents(file: string): string {
  const parent = dirname(file)
  return join(realPathIfPresent(parent) ?? resolveParents(parent), basename(file))
}

/** Whether `path` is still in `folder` once its symlinks are followed. */
export function staysWithin(folder: string, path: string): boolean {
  return isWithin(folder, realPathIfPresent(path) ?? path)
}

/** Relative to `dir` if it lies there. */
export function shortPath(dir: string, file: string): string {
  return isWithin(dir, file) ? relative(dir, file) : file
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normal. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}

export function fileError(verb: string, path: string, cause: unknown): SitectlError {
  // Node words these as "EACCES: permission denied, open '/path'".
  const reason = cause instanceof Error ? (/^E\w+: ([^,]+)/.exec(cause.message)?.[1] ?? cause.message) : String(cause)
  const advice = hasErrorCode(cause, 'EACCES', 'EPERM')
    ? ['Check who owns it and its folder. If a container wrote it as root, take it back with sudo chown -R "$(id -u)".']
    : []
  return new SitectlError(`Cannot ${verb} ${path}: ${reason}.`, { code: 'FileAccess', advice })
}

/** Files that are only there so that git keeps their folder. */
export const GIT_PLACEHOLDERS = ['.gitkeep', '.keep', '.gitignore']

export function isGitPlaceholder(name: string): boolean {
  return GIT_PLACEHOLDERS.includes(name)
}

/** What must stay the same when a user's file gets new content. */
export interface FileToReplace {
  path: string
  /** Where the content is, which differs from `path` behind a symlink. */
  realPath: string
  mode: number
}

export function fileToReplace(path: string): FileToReplace {
  // A new file is private, because it may hold a token.
  const mode = Number(statIfPresent(path)?.mode ?? 0o600) & 0o7777
  return { path, realPath: realPathIfPresent(path) ?? path, mode }
}
