import { join, resolve } from 'node:path'
import { invalidFile } from '../project/text-file.js'
import { readYaml } from '../project/yaml-file.js'
import { type CreateDefinition, pluginFileSchema } from './schema.js'

export const PLUGIN_FILE = 'plugin.yaml'

export type PluginSource = 'checkout' | 'installed' | 'linked' | 'bundled' | 'executable'

export interface Plugin {
  name: string
  description: string
  source: PluginSource
  /** Its plugin.yaml, or the executable. */
  file: string
  definitions: CreateDefinition[]
}

export async function findPlugin(reference: string, checkoutDir: string): Promise<Plugin> {
  const file = join(resolve(checkoutDir, reference), PLUGIN_FILE)
  const declared = readYaml(file, pluginFileSchema)
  if (!declared) throw invalidFile(`${file} does not exist.`)
  const { name, description = '', create_definitions } = declared
  return { name, description, source: 'checkout', file, definitions: create_definitions }
}
