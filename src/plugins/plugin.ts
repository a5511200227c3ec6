import { join } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { realPathIfPresent } from '../lib/files.js'
import { invalidFile } from '../lib/text-file.js'
import { readYaml } from '../lib/yaml-file.js'
import { readPackageFile } from './package-file.js'
import { type CreateDefinition, pluginFileSchema } from './schema.js'

export const PLUGIN_FILE = 'plugin.yaml'

export type PluginSource = 'checkout' | 'installed' | 'linked' | 'bundled' | 'executable'

/** A place where a plugin may be. Nothing in it has been read yet. */
export interface Candidate {
  source: PluginSource
  /** Its folder, or the executable. */
  path: string
  /** The npm package's name, the folder's or the executable's. */
  label: string
}

/** What a plugin's package.json says, if it has one. */
export interface PackageFacts {
  package?: string
  version?: string
}

export interface Plugin extends Candidate, PackageFacts {
  name: string
  description: string
  /** The real path of its plugin.yaml, or the executable. */
  file: string
  definitions: CreateDefinition[]
}

/** Any failure names the plugin. */
export async function loadPlugin(candidate: Candidate): Promise<Plugin> {
  try {
    if (candidate.source !== 'executable') return readPluginFolder(candidate)
    const { askExecutable } = await import('./executable.js')
    return { ...candidate, name: likelyName(candidate), file: candidate.path, ...(await askExecutable(candidate.path)) }
  } catch (error) {
    throw error instanceof SitectlError ? brokenPluginError(candidate, error.message, error) : error
  }
}

export function brokenPluginError({ label, source }: Candidate, problem: string, cause?: SitectlError): SitectlError {
  const removable = source === 'installed' || source === 'linked'
  return new SitectlError(`The plugin ${label} is broken: ${problem}`, {
    code: 'PluginBroken',
    details: cause?.details,
    advice: [...(cause?.advice ?? []), ...(removable ? [`To remove it: sitectl plugins uninstall ${label}`] : [])],
  })
}

export function packageOf(folder: string): PackageFacts {
  try {
    const { name, version } = readPackageFile(folder)
    return { package: name || undefined, version: version || undefined }
  } catch (error) {
    if (error instanceof SitectlError) return {}
    throw error
  }
}

export function folderOf({ source, path }: Candidate): string | undefined {
  return source === 'executable' ? undefined : path
}

/** The plugin's name as its label suggests it, for one that has not been read or cannot be. */
export function likelyName({ label }: Candidate): string {
  return label.replace(/^(@[^/]+\/)?(sitectl-)?(plugin-)?/, '')
}

function readPluginFolder(candidate: Candidate): Plugin {
  const path = join(candidate.path, PLUGIN_FILE)
  const file = realPathIfPresent(path) ?? path
  const declared = readYaml(file, pluginFileSchema)
  if (!declared) throw invalidFile(`${file} does not exist.`)
  const { name, description = '', create_definitions: definitions } = declared
  return { ...candidate, ...packageOf(candidate.path), name, description, file, definitions }
}
