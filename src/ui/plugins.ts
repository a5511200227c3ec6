import type { ListedPlugin } from '../plugins/list.js'
import type { Plugin } from '../plugins/plugin.js'
import { GOOD, type Line, paint } from './output.js'
import { tableLines } from './table.js'

export function pluginLines(plugins: ListedPlugin[]): Line[] {
  const rows = plugins.map((plugin, index) => {
    const hidden = plugins.slice(0, index).some(({ name, source }) => name === plugin.name && source !== 'checkout')
    const source = hidden ? `${plugin.source} (hidden by the one above)` : plugin.source
    if (plugin.error) return [plugin.name, source, paint('red', 'broken'), '']
    return [
      plugin.name,
      source,
      plugin.definitions.map(({ name }) => name).join(', '),
      plugin.description.split('\n')[0] ?? '',
    ]
  })
  return tableLines(['NAME', 'SOURCE', 'DEFINITIONS', 'DESCRIPTION'], rows)
}

export function pluginDocument(plugin: ListedPlugin): object {
  const { name, source, path } = plugin
  if (plugin.error)
    return { name, source, path, definitions: [], error: { code: plugin.error.code, message: plugin.error.message } }
  const definitions = plugin.definitions.map(({ name, description = '', default: isDefault = false }) => ({
    name,
    description,
    default: isDefault,
  }))
  return { name, source, path, description: plugin.description, definitions }
}

export function addedLines({ name, source }: Plugin): Line[] {
  return [[GOOD, ` The plugin ${name} is ${source}. Make a site with: sitectl create ${name}`]]
}
