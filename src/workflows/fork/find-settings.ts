import { readdirSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { readModel } from '../../compose/load.js'
import { mountedHostPaths } from '../../compose/model.js'
import { walk } from '../../lib/file-tree.js'
import { isEmptyFolder, isWithin, realPathIfReachable, statIfPresent } from '../../lib/files.js'
import { committedFiles, untrackedPaths } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { expandVariables } from '../../lib/variables.js'
import { LOCK_FILE } from '../../plugins/lock-file.js'
import { secretArtifacts } from '../../reconcile/snapshots/contents.js'
import { artifactPaths } from '../../site/artifacts/kinds.js'
import { bestModel } from '../../site/identity/identify.js'
import { SITE_FILE } from '../../state/files.js'
import type { Source } from './source.js'

/** What a site needs that a checkout of its last commit lacks. Paths are absolute. */
export interface Settings {
  files: string[]
  /** The services' env files, committed or not. */
  envFiles: string[]
  /** Artifacts such as vendor/. Without them, the init commands would run again on the copied data. */
  folders: string[]
  /** Mounted folders that are neither committed nor data. They are not copied. */
  unknownFolders: string[]
}

const ENV_FILE = /^\.env(\.|$)|\.env$/

export async function findSettings(source: Source, repository: string | undefined): Promise<Settings> {
  const { facts, dataFolders, run } = source
  const { project, loaded } = facts.identity
  const { dir } = project
  const { definition } = run.site
  const model = bestModel(loaded)
  const mounted = mountedHostPaths(model)
  const artifacts = artifactPaths(definition.init_artifacts).map((path) => resolve(dir, path))
  const secretFolders = secretArtifacts(facts, definition)
    .filter(({ path }) => path.endsWith('/'))
    .map(({ file }) => file)
  const [untracked, serviceEnvFiles] = await Promise.all([
    repository ? untrackedPaths(dir) : readdirSync(dir).map((name) => join(dir, name)),
    envFilesOfServices(source),
  ])
  const named = [
    ...[SITE_FILE, LOCK_FILE].map((name) => join(dir, name)),
    ...project.files.loaded,
    project.files.override,
    ...project.envFiles,
    ...serviceEnvFiles,
    // An application often reads one of its own, through a mount.
    ...untracked.filter((path) => ENV_FILE.test(basename(path))),
    ...[model?.secrets, model?.configs].flatMap((all) => Object.values(all ?? {}).flatMap(({ file }) => file ?? [])),
    ...mounted,
    ...artifacts,
    ...secretFolders.flatMap((folder) => [...walk(folder)].map(({ path }) => path)),
  ]
  // A committed symlink may lead to a file that is not.
  const paths = unique(named.flatMap((path) => [path, realPathIfReachable(path) ?? []].flat())).filter(
    (path) => isWithin(repository ?? dir, path) && !dataFolders.some((folder) => isWithin(folder, path)),
  )
  const committed = repository ? await committedFiles(repository, paths) : []
  const own = paths.filter((path) => !committed.some((file) => isWithin(path, file)))
  const folders = own.filter((path) => statIfPresent(path)?.isDirectory() && !secretFolders.includes(path))
  const files = own.filter((path) => statIfPresent(path)?.isFile())
  const isKnown = (folder: string): boolean =>
    [...artifacts, ...dataFolders, ...files].some((path) => isWithin(folder, path) || isWithin(path, folder))
  return {
    files,
    envFiles: serviceEnvFiles,
    folders: folders.filter((folder) => artifacts.includes(folder)),
    unknownFolders: repository
      ? folders.filter((folder) => mounted.includes(folder) && !isKnown(folder) && !isEmptyFolder(folder))
      : [],
  }
}

/** A loaded model has their values, and no longer their names. */
async function envFilesOfServices({ facts }: Source): Promise<string[]> {
  const { project } = facts.identity
  if (project.files.loaded.length === 0) return []
  const { model } = await readModel(project, { raw: true, lenient: true })
  const services = Object.values(model?.services ?? {}) as { env_file?: string | (string | { path: string })[] }[]
  return services
    .flatMap(({ env_file = [] }) => env_file)
    .map((file) => expandVariables(typeof file === 'string' ? file : file.path, (name) => project.settings[name]))
    .map((file) => resolve(project.dir, file))
}
