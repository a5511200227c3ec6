import { SitectlError } from '../lib/errors.js'
import { folderCandidate, isFolderReference } from '../plugins/find.js'
import { listPlugins } from '../plugins/list.js'
import { findListed } from '../plugins/manage.js'
import { type Dependency, dependenciesOf } from '../plugins/package-file.js'
import { loadPlugin, type PluginSource } from '../plugins/plugin.js'
import { loadCommands } from './plugin-commands.js'

export interface PluginFacts {
  plugin: string
  /** The package's name, or the executable's. */
  name: string
  version: string | undefined
  source: PluginSource | 'folder'
  root: string
  definitions: string[]
  commandIDs: string[]
  deps: Record<string, Dependency>
}

/** The commands of a folder that is not linked are left out, since listing them would run their code. */
export async function inspectPlugin(what: string): Promise<PluginFacts> {
  const listed = findListed(await listPlugins(), what)
  if (listed?.error) throw listed.error
  if (!listed && !isFolderReference(what)) {
    throw new SitectlError(`There is no plugin named "${what}".`, {
      code: 'PluginNotFound',
      advice: ['See those that there are: sitectl plugins'],
    })
  }
  const plugin = listed ?? (await loadPlugin(folderCandidate(what, process.cwd())))
  const isFolder = plugin.source !== 'executable'
  const loaded = listed && isFolder ? await loadCommands(listed) : undefined
  return {
    plugin: plugin.name,
    name: plugin.package ?? plugin.label,
    version: plugin.version,
    source: listed?.source ?? 'folder',
    root: plugin.path,
    definitions: plugin.definitions.map((each) => each.name),
    commandIDs: loaded?.commands.map(({ id }) => id) ?? [],
    deps: isFolder ? dependenciesOf(plugin.path) : {},
  }
}
