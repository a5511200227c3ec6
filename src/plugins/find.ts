import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { commandText } from '../lib/text.js'
import { bundledCandidates, executableCandidate, installedCandidates } from './candidates.js'
import type { PluginLock } from './lock-file.js'
import { type Candidate, likelyName, loadPlugin, PLUGIN_FILE, type Plugin } from './plugin.js'
import { PLUGIN_NAME } from './schema.js'

export function isFolderReference(reference: string): boolean {
  return /^\.{0,2}\/|^\.{1,2}$/.test(reference)
}

export function folderCandidate(reference: string, checkoutDir: string): Candidate {
  return { source: 'checkout', path: resolve(checkoutDir, reference), label: reference }
}

/** In order: a folder that the checkout names, installed and linked plugins, bundled ones, an executable on PATH. */
export async function findPlugin(reference: string, checkoutDir: string): Promise<Plugin> {
  if (isFolderReference(reference)) return loadPlugin(folderCandidate(reference, checkoutDir))
  const isLikely = (candidate: Candidate): boolean => likelyName(candidate) === reference
  // A package is nearly always named after its plugin, so the others are seldom read.
  const installed = installedCandidates().sort((a, b) => Number(isLikely(b)) - Number(isLikely(a)))
  const broken: string[] = []
  for (const candidate of [...installed, ...bundledCandidates().filter(isLikely)]) {
    try {
      const plugin = await loadPlugin(candidate)
      if (plugin.name === reference) return plugin
    } catch (error) {
      if (isLikely(candidate) || !(error instanceof SitectlError)) throw error
      broken.push(error.message)
    }
  }
  const executable = PLUGIN_NAME.test(reference) ? executableCandidate(reference) : undefined
  if (executable) return loadPlugin(executable)
  throw new SitectlError(`There is no plugin named "${reference}".`, {
    code: 'PluginNotFound',
    details: broken,
    advice: ['See those that there are: sitectl plugins', `Install it: ${installCommand({ name: reference })}`],
  })
}

/** The folder of a locked site's plugin, in any version. It reads no plugin, and no broken one can stop the site. */
export function findLockedFolder(locked: PluginLock['plugin']): string | undefined {
  const isIt = (candidate: Candidate): boolean =>
    (candidate.label === locked.package || likelyName(candidate) === locked.name) &&
    existsSync(join(candidate.path, PLUGIN_FILE))
  try {
    return (installedCandidates().find(isIt) ?? bundledCandidates().find(isIt))?.path
  } catch (error) {
    if (error instanceof SitectlError) return undefined
    throw error
  }
}

/** Names a registry's package only if the plugin came from one. Otherwise a stranger may own that name there. */
export function installCommand({ name, package: known, version, from }: PluginLock['plugin']): string {
  // A bare name gets "sitectl-" put before it, which would be somebody else's package.
  const exact = known && !/^(@|sitectl-)/.test(known) ? `npm:${known}` : (known ?? name)
  if (from === 'registry')
    return commandText(['sitectl', 'plugins', 'install', version ? `${exact}@${version}` : exact])
  const release = version ? `${name} ${version}` : name
  const ask = `ask whoever made the site for ${release}`
  switch (from) {
    case 'file':
      return `sitectl plugins install ./TARBALL_OR_FOLDER (it came from no registry; ${ask})`
    case 'url':
      return `sitectl plugins install URL (it came from a tarball's address; ${ask})`
    case 'linked':
      return `sitectl plugins link FOLDER (it was linked from a folder; ${ask})`
    case 'bundled':
      return `use a release of sitectl that comes with ${release}`
    case 'executable':
      return `put the Go plugin sitectl-${name} on PATH`
    default:
      return `sitectl plugins install PACKAGE (the package, tarball or folder that the author of ${name} names)`
  }
}
