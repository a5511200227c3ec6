import type { Check } from '../inspect/doctor.js'
import type { SitePlugin } from '../inspect/site-plugin.js'
import type { ListedPlugin } from '../plugins/list.js'
import type { Plugin } from '../plugins/plugin.js'
import { adviceLine } from './advice.js'
import { GOOD, type Line, paint } from './output.js'
import { tableLines } from './table.js'

export function pluginLines(plugins: ListedPlugin[]): Line[] {
  const rows = plugins.map((plugin, index) => {
    const hidden = plugins.slice(0, index).some(({ name, source }) => name === plugin.name && source !== 'checkout')
    const source = hidden ? `${plugin.source} (hidden by the one above)` : plugin.source
    if (plugin.error) return [plugin.name, '', source, paint('red', 'broken'), '']
    return [
      plugin.name,
      plugin.version ?? '-',
      source,
      plugin.definitions.map(({ name }) => name).join(', '),
      plugin.description.split('\n')[0] ?? '',
    ]
  })
  return tableLines(['NAME', 'VERSION', 'SOURCE', 'DEFINITIONS', 'DESCRIPTION'], rows)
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
  const { package: packageName = null, version = null, description } = plugin
  return { name, package: packageName, version, source, path, description, definitions }
}

export function sitePluginLines({ message, fix }: Check): Line[] {
  return ['', message, ...fix.map(adviceLine)]
}

export function sitePluginDocument({ name, locked, installed }: SitePlugin): object {
  return {
    plugin: name,
    package: locked?.package ?? installed?.package ?? null,
    locked: locked !== undefined,
    lockedVersion: locked?.version ?? null,
    installed: installed !== undefined,
    installedVersion: installed?.version ?? null,
  }
}

export function addedLines({ name, source }: Plugin): Line[] {
  return [
    [GOOD, ` The plugin ${name} is ${source}. Make a site with: sitectl create ${name}`],
    paint('dim', 'To move a site to this version, run there: sitectl upgrade'),
  ]
}
