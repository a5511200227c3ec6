import { type Config, type Interfaces, Plugin as OclifPlugin } from '@oclif/core'
import { messageOf, SitectlError } from '../lib/errors.js'
import { bundledCandidates, installedCandidates } from '../plugins/candidates.js'
import { type ListedPlugin, loadEach } from '../plugins/list.js'
import { hasHarmfulMark, readPackageFile } from '../plugins/package-file.js'
import { brokenPluginError } from '../plugins/plugin.js'
import { provideHostModule } from './host-module.js'

/** Adds plugins' own commands: those of the plugin that `topic` names, or else all. Only that one's failure is fatal. */
export async function addPluginCommands(
  config: Config,
  topic: string | undefined,
  warn: (message: string) => void,
): Promise<void> {
  const listed = await loadEach([...installedCandidates(), ...bundledCandidates()])
  const visible = listed.filter((plugin, index) => listed.findIndex(({ name }) => name === plugin.name) === index)
  const addressed = visible.find(({ name }) => name === topic)
  provideHostModule(config.root)
  for (const plugin of addressed ? [addressed] : visible) {
    try {
      const loaded = await loadCommands(plugin)
      if (!loaded) continue
      if (!addressed) loaded.hooks = {}
      config.plugins.set(loaded.name, loaded)
    } catch (error) {
      if (addressed || !(error instanceof SitectlError)) throw error
      warn(error.message)
    }
  }
}

/** Call `provideHostModule` first. */
export async function loadCommands(plugin: ListedPlugin): Promise<OclifPlugin | undefined> {
  if (plugin.error) throw plugin.error
  // oclif's own reading fails on a byte order mark.
  const pjson = readPackageFile(plugin.path) as Interfaces.PJSON
  if (!pjson.name || !pjson.oclif) return undefined
  // As a link, it is taken from this very folder, and its commands give way to sitectl's.
  const loaded = new OclifPlugin({ root: plugin.path, pjson, type: 'link', errorOnManifestCreate: true })
  try {
    await loaded.load()
  } catch (error) {
    const why = hasHarmfulMark(plugin.path) ? 'save its package.json without a byte order mark.' : messageOf(error)
    throw brokenPluginError(plugin, `its commands do not load: ${why}`)
  }
  loaded.commands = loaded.commands.filter(({ id }) => id.split(':')[0] === plugin.name)
  return loaded
}
