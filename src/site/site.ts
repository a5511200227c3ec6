import { join } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { readYaml } from '../lib/yaml-file.js'
import { findPlugin } from '../plugins/find.js'
import { folderOf } from '../plugins/plugin.js'
import { type CreateDefinition, siteFileSchema } from '../plugins/schema.js'
import { type Checkout, SITE_FILE } from '../state/checkout.js'

/** A checkout with the definition that applies to it. An unmanaged one has an empty definition. */
export interface Site {
  checkout: Checkout
  managed: boolean
  plugin: string | undefined
  /** The plugin's folder, if it has one on this machine. */
  pluginDir?: string
  definition: CreateDefinition
  /** The file, or the executable, that the definition comes from. */
  source: string | undefined
}

/** The checkout's own sitectl.yaml wins over its context's plugin. */
export async function loadSite(checkout: Checkout): Promise<Site> {
  const file = join(checkout.dir, SITE_FILE)
  const declared = readYaml(file, siteFileSchema)
  if (declared?.create_definitions) {
    const definition = chooseDefinition(declared.create_definitions, declared.definition, file)
    return { checkout, managed: true, plugin: undefined, definition, source: file }
  }
  const reference = declared?.plugin ?? checkout.context?.plugin
  if (!reference) return unmanagedSite(checkout)
  const plugin = await findPlugin(reference, checkout.dir)
  const definition = chooseDefinition(plugin.definitions, declared?.definition, `The plugin ${plugin.name}`)
  return { checkout, managed: true, plugin: plugin.name, pluginDir: folderOf(plugin), definition, source: plugin.file }
}

export function unmanagedSite(checkout: Checkout): Site {
  return { checkout, managed: false, plugin: undefined, definition: { name: 'default' }, source: undefined }
}

export function chooseDefinition(all: CreateDefinition[], name: string | undefined, owner: string): CreateDefinition {
  const chosen =
    name === undefined ? (all.find((each) => each.default) ?? all[0]) : all.find((each) => each.name === name)
  if (chosen) return chosen
  throw new SitectlError(`${owner} has no definition${name === undefined ? 's' : ` named "${name}"`}.`, {
    code: 'DefinitionNotFound',
    advice: all.length > 0 ? [`It has: ${all.map((each) => each.name).join(', ')}`] : [],
  })
}
