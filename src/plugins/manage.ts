import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { realPathIfReachable } from '../lib/files.js'
import { writeJson } from '../lib/json-file.js'
import { stateFolders } from '../lib/user-folders.js'
import { changeData } from '../state/folders.js'
import { withLock } from '../state/lock.js'
import { installedCandidates } from './candidates.js'
import { folderCandidate } from './find.js'
import { candidateOf, type InstalledEntry, installedListFile, readInstalled } from './installed.js'
import { type ListedPlugin, loadEach } from './list.js'
import { installPackage, KEPT_TARBALL } from './npm.js'
import { readPackageFile } from './package-file.js'
import type { PackageSource } from './package-source.js'
import { type Candidate, loadPlugin, PLUGIN_FILE, type Plugin } from './plugin.js'

/** What release 0.1.0 kept in the data folder for all installed plugins together. */
const SHARED_FILES = ['node_modules', 'package-lock.json', 'tarballs']

/**
 * Each plugin is installed into a folder of its own, which gets its name only once the plugin is known to be one. So a
 * failure leaves nothing behind, and the earlier version stays. None of the package's code runs.
 */
export function installPlugin(source: PackageSource, interrupt: AbortSignal): Promise<Plugin> {
  return withLock({ subject: 'plugins', signal: interrupt }, async ({ signal }) => {
    const entries = readInstalled()
    const staging = inData('plugin-download')
    changeData(() => {
      remove(staging)
      mkdirSync(staging)
    })
    try {
      const name = await installPackage(source, staging, signal)
      await checkPackage(join(staging, 'node_modules', name), name)
      const prefix = join('plugins', name.replace('/', '+'))
      const entry = { name, type: 'user', prefix, ...originOf(source, prefix) }
      changeData(() => {
        remove(inData(prefix))
        mkdirSync(inData('plugins'), { recursive: true })
        renameSync(staging, inData(prefix))
      })
      replaceEntries(entries, (each) => each.name === name, entry)
      return await loadPlugin(candidateOf(entry))
    } finally {
      remove(staging)
    }
  })
}

/** The plugin stays where it is, so that edits take effect at once. */
export async function linkPlugin(folder: string): Promise<Plugin> {
  const plugin = await loadPlugin(folderCandidate(folder, process.cwd()))
  const { name = `sitectl-${plugin.name}` } = readPackageFile(plugin.path)
  const entry = { name, type: 'link', root: plugin.path }
  await changeList((each) => each.name === name || each.root === entry.root, entry)
  return loadPlugin(candidateOf(entry))
}

/** Takes the plugin's name, its package's, or the folder that was linked. */
export async function uninstallPlugin(what: string): Promise<Candidate> {
  const found = findListed(await loadEach(installedCandidates()), what)
  if (!found) {
    throw new SitectlError(`"${what}" is not an installed or linked plugin.`, {
      code: 'PluginNotFound',
      advice: ['See where each plugin comes from: sitectl plugins'],
    })
  }
  await changeList(({ name }) => name === found.label)
  return found
}

/** Resolves to the names of their packages. */
export async function uninstallAll(): Promise<string[]> {
  return (await changeList(() => true)).map(({ name }) => name)
}

export function findListed(plugins: ListedPlugin[], what: string): ListedPlugin | undefined {
  const folders = [resolve(what), realPathIfReachable(resolve(what))]
  return (
    plugins.find(({ label }) => label === what) ??
    plugins.find((each) => each.name === what || folders.includes(each.error ? each.path : dirname(each.file)))
  )
}

async function checkPackage(path: string, label: string): Promise<void> {
  if (!existsSync(join(path, PLUGIN_FILE))) {
    throw new SitectlError(`The package ${label} is not a sitectl plugin: it has no ${PLUGIN_FILE}.`, {
      code: 'PluginBroken',
      advice: [`Check the name. If the package is yours, list ${PLUGIN_FILE} under "files" in its package.json.`],
    })
  }
  await loadPlugin({ source: 'checkout', path, label })
  const commands = readPackageFile(path).oclif?.commands
  if (typeof commands === 'string' && !existsSync(join(path, commands))) {
    throw new SitectlError(`The package ${label} lacks its commands: there is no ${commands} in it.`, {
      code: 'PluginBroken',
      advice: ['Build it first, since sitectl runs no script. Its package.json must list that folder under "files".'],
    })
  }
}

function originOf(source: PackageSource, prefix: string): Pick<InstalledEntry, 'tag' | 'url'> {
  if (source.kind === 'registry') return { tag: source.tag }
  return { url: source.kind === 'url' ? source.url : `file:${join(prefix, KEPT_TARBALL)}` }
}

type Test = (entry: InstalledEntry) => boolean

function changeList(isReplaced: Test, added?: InstalledEntry): Promise<InstalledEntry[]> {
  return withLock({ subject: 'plugins' }, async () => replaceEntries(readInstalled(), isReplaced, added))
}

/** Saves the list, then deletes the files that it no longer needs. Returns the entries that went. */
function replaceEntries(entries: InstalledEntry[], isReplaced: Test, added?: InstalledEntry): InstalledEntry[] {
  const kept = entries.filter((each) => !isReplaced(each))
  // The order settles which of two plugins with one name is used, so a new version keeps its place.
  const place = entries.some(isReplaced) ? entries.findIndex(isReplaced) : kept.length
  const plugins = added ? kept.toSpliced(place, 0, added) : kept
  changeData(() => {
    writeJson(installedListFile(), { private: true, oclif: { schema: 1, plugins } }, true)
    for (const entry of entries.filter(isReplaced)) unusedFiles(entry, plugins).map(inData).forEach(remove)
  })
  return entries.filter(isReplaced)
}

function unusedFiles({ name, root, prefix }: InstalledEntry, remaining: InstalledEntry[]): string[] {
  // Release 0.1.0 linked a folder without a package.json through a stand-in here.
  if (root) return dirname(root) === inData('links') ? [root] : []
  if (prefix) return remaining.some((each) => each.prefix === prefix) ? [] : [prefix]
  return remaining.some((each) => !each.root && !each.prefix) ? [join('node_modules', name)] : SHARED_FILES
}

function inData(path: string): string {
  return resolve(stateFolders().data, path)
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true })
}
