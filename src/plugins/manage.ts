import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { execa } from 'execa'
import { messageOf, SitectlError } from '../lib/errors.js'
import { statIfPresent } from '../lib/files.js'
import { digest } from '../lib/fingerprint.js'
import { linesOf } from '../lib/text.js'
import { invalidFile, readTextFile } from '../lib/text-file.js'
import { stateFolders } from '../state/folders.js'
import { installedCandidates } from './candidates.js'
import { folderCandidate, isFolderReference } from './find.js'
import { loadEach } from './list.js'
import { type Candidate, loadPlugin, PLUGIN_FILE, type Plugin } from './plugin.js'

/** Runs a command of @oclif/plugin-plugins, which does the installing and keeps the list. */
export type Installer = (command: 'install' | 'link' | 'uninstall', args: string[]) => Promise<void>

interface Manifest {
  name?: string
  oclif?: object
  dependencies?: object
}

/** Takes an npm name, a tarball's path or a folder. Resolves to the plugin once it is known to load. */
export async function installPlugin(installer: Installer, what: string): Promise<Plugin> {
  const spec = await installSpec(what)
  await installer('install', ['--silent', '--', spec])
  const candidate = installedCandidates().find(({ label }) => label === packageNameOf(spec))
  if (!candidate)
    throw new SitectlError(`${what} was installed, but is not in the list of plugins.`, { code: 'PluginInstallFailed' })
  return loadPlugin({ ...candidate, source: 'checkout' }).then(
    (plugin) => ({ ...plugin, ...candidate }),
    async (error: unknown) => {
      await installer('uninstall', ['--', candidate.label])
      throw error
    },
  )
}

/** The plugin stays where it is, so that edits take effect at once. */
export async function linkPlugin(installer: Installer, folder: string): Promise<Plugin> {
  const plugin = await loadPlugin(folderCandidate(folder, process.cwd()))
  const manifest = readManifest(plugin.path)
  const root = manifest.name && manifest.oclif ? plugin.path : standInPackage(plugin, manifest)
  await installer('link', [manifest.dependencies && root === plugin.path ? '--install' : '--no-install', root])
  return { ...plugin, source: 'linked' }
}

/** Takes the plugin's name, its package's, or the folder that was linked. */
export async function uninstallPlugin(installer: Installer, what: string): Promise<Candidate> {
  const installed = await loadEach(installedCandidates())
  const found =
    installed.find(({ label }) => label === what) ??
    installed.find((each) => each.name === what || (each.error ? each.path : dirname(each.file)) === resolve(what))
  if (!found) {
    throw new SitectlError(`"${what}" is not an installed or linked plugin.`, {
      code: 'PluginNotFound',
      advice: ['See where each plugin comes from: sitectl plugins'],
    })
  }
  await installer('uninstall', ['--', found.label])
  return found
}

async function installSpec(what: string): Promise<string> {
  const path = resolve(what.replace(/^file:(\/\/)?/, ''))
  const looksLocal = isFolderReference(what) || /^file:|^[^:]*\.(tgz|tar\.gz)$/.test(what)
  if (!looksLocal && !existsSync(join(path, PLUGIN_FILE))) return what
  const stats = statIfPresent(path)
  if (!stats) throw invalidFile(`${path} does not exist.`, 'Give an npm package name, a tarball or a folder.')
  if (!stats.isDirectory()) return keepTarball(path)
  const scratch = mkdtempSync(join(tmpdir(), 'sitectl-pack-'))
  try {
    return keepTarball(await pack(path, scratch))
  } finally {
    rmSync(scratch, { recursive: true })
  }
}

async function pack(folder: string, scratch: string): Promise<string> {
  const plugin = await loadPlugin(folderCandidate(folder, folder))
  const manifest = readManifest(folder)
  const source = manifest.name && manifest.oclif ? folder : join(scratch, 'package')
  if (source !== folder) {
    cpSync(folder, source, { recursive: true })
    writeManifest(source, plugin, manifest)
  }
  const { failed, all = '' } = await execa('npm', ['pack', '--pack-destination', scratch], {
    cwd: source,
    all: true,
    reject: false,
  })
  const tarball = readdirSync(scratch).find((name) => name.endsWith('.tgz'))
  if (failed || !tarball)
    throw new SitectlError(`npm could not pack ${folder}.`, { code: 'PluginInstallFailed', details: linesOf(all) })
  return join(scratch, tarball)
}

/** npm goes back to a tarball at later installs, and takes one at a known path to be unchanged. */
function keepTarball(path: string): string {
  const kept = join('tarballs', `${digest(readFileSync(path))}.tgz`)
  cpSync(path, join(stateFolders().data, kept), { dereference: true })
  return `file:${kept}`
}

function packageNameOf(spec: string): string {
  const { dependencies = {} } = readManifest(stateFolders().data)
  const byAddress = Object.entries(dependencies).find(([, source]) => source === spec)?.[0]
  return byAddress ?? (spec.includes(':') ? (installedCandidates().at(-1)?.label ?? '') : spec.replace(/(?<=.)@.*/, ''))
}

/** oclif links only packages, so a plain folder gets one that points at it. */
function standInPackage(plugin: Plugin, manifest: Manifest): string {
  const root = join(stateFolders().data, 'links', plugin.name)
  rmSync(root, { recursive: true, force: true })
  mkdirSync(root, { recursive: true })
  writeManifest(root, plugin, { name: manifest.name })
  symlinkSync(plugin.file, join(root, PLUGIN_FILE))
  return root
}

function readManifest(folder: string): Manifest {
  const file = join(folder, 'package.json')
  const text = readTextFile(file)?.replace(/^\uFEFF/, '') ?? '{}'
  try {
    return JSON.parse(text) as Manifest
  } catch (error) {
    throw invalidFile(`${file} is not valid JSON: ${messageOf(error)}`, 'Correct the file.')
  }
}

function writeManifest(folder: string, { name }: Plugin, known: Manifest): void {
  const manifest = { version: '0.0.0', oclif: {}, ...known, name: known.name ?? `sitectl-${name}` }
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest))
}
