import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { readJson } from '../lib/read-json.js'
import { linesOf } from '../lib/text.js'
import { folderCandidate } from './find.js'
import { readPackageFile } from './package-file.js'
import type { PackageSource } from './package-source.js'
import { loadPlugin } from './plugin.js'

/** The copy of a local package that stays in the prefix, so that it can be installed again. */
export const KEPT_TARBALL = 'package.tgz'

/** Each is given, so that the user's own npm settings cannot change it. */
const SETTINGS = [
  '--ignore-scripts',
  '--bin-links=false',
  '--global=false',
  '--package-lock',
  '--lockfile-version=3',
  '--save',
  '--save-prod',
  '--audit=false',
  '--fund=false',
  '--update-notifier=false',
  '--loglevel=error',
]

const lockSchema = z.object({
  packages: z.record(z.string(), z.object({ resolved: z.optional(z.string()), link: z.optional(z.boolean()) })),
})

/** Installs a package and its dependencies into an empty folder, with no script run. Resolves to its name. */
export async function installPackage(source: PackageSource, prefix: string, signal: AbortSignal): Promise<string> {
  writeFileSync(join(prefix, 'package.json'), '{ "private": true }')
  if (source.kind === 'folder') await pack(source.path, prefix, signal)
  if (source.kind === 'tarball') cpSync(source.path, join(prefix, KEPT_TARBALL), { dereference: true })
  const npm = (...args: string[]): Promise<void> => runNpm(args, prefix, source, signal)
  await npm('install', '--package-lock-only', '--prefer-online', '--', specOf(source))
  refuseUnpackedSources(prefix)
  await npm('ci')
  return Object.keys(readPackageFile(prefix).dependencies ?? {})[0] ?? ''
}

function specOf(source: PackageSource): string {
  if (source.kind === 'registry') return `${source.name}@${source.tag}`
  return source.kind === 'url' ? source.url : `file:${KEPT_TARBALL}`
}

/** npm 10 runs the `prepare` script of a repository or a folder even with --ignore-scripts. */
function refuseUnpackedSources(prefix: string): void {
  const { packages } = lockSchema.parse(readJson(join(prefix, 'package-lock.json')))
  const unpacked = Object.entries(packages).filter(([, { resolved = '', link }]) => link || resolved.startsWith('git'))
  if (unpacked.length === 0) return
  throw new SitectlError('The plugin needs a package from git or from a folder, whose scripts npm could run.', {
    code: 'PluginInstallFailed',
    details: unpacked.map(([path]) => path.replace(/.*node_modules\//, '')),
    advice: ["If you trust it, get the plugin's source, run npm install there, then: sitectl plugins link FOLDER"],
  })
}

/** Packs a copy that has no scripts, and has a name and a version even if the folder has no package.json. */
async function pack(folder: string, prefix: string, signal: AbortSignal): Promise<void> {
  const { name } = await loadPlugin(folderCandidate(folder, folder))
  const { scripts: _, ...known } = readPackageFile(folder)
  const skipped = ['.git', '.npmrc', ...(known.bundleDependencies || known.bundledDependencies ? [] : ['node_modules'])]
  const copy = join(prefix, 'source')
  mkdirSync(copy)
  for (const entry of readdirSync(folder).filter((each) => !skipped.includes(each) && each !== 'package.json'))
    cpSync(join(folder, entry), join(copy, entry), { recursive: true, verbatimSymlinks: true })
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ name: `sitectl-${name}`, version: '0.0.0', ...known }))
  await runNpm(['pack', '--pack-destination=.', './source'], prefix, { kind: 'folder', path: folder }, signal)
  rmSync(copy, { recursive: true })
  const tarball = readdirSync(prefix).find((file) => file.endsWith('.tgz')) ?? ''
  renameSync(join(prefix, tarball), join(prefix, KEPT_TARBALL))
}

async function runNpm(args: string[], prefix: string, source: PackageSource, signal: AbortSignal): Promise<void> {
  const options = { cwd: prefix, stdin: 'ignore', reject: false, cancelSignal: signal } as const
  const { failed, code, stderr = '' } = await execa('npm', [...SETTINGS, '--prefix=.', ...args], options)
  signal.throwIfAborted()
  if (!failed) return
  if (code === 'ENOENT') {
    throw new SitectlError('Installing a plugin needs npm, and there is none on PATH.', {
      code: 'PluginInstallFailed',
      advice: ['Install npm, or use the plugin from its folder: sitectl plugins link FOLDER'],
    })
  }
  const what = 'path' in source ? basename(source.path) : source.kind === 'url' ? 'that address' : specOf(source)
  throw new SitectlError(`npm could not install ${what}.`, {
    code: 'PluginInstallFailed',
    details: linesOf(stderr.replace(/^npm (error|ERR!) ?/gm, '')).slice(0, 8),
    advice: [
      'Check the name or path, and that npm can reach its registry.',
      ...(source.kind === 'registry' ? ['NAME means the package sitectl-NAME. For another name, type npm:NAME.'] : []),
    ],
  })
}
