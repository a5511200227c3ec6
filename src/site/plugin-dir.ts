import { SitectlError } from '../lib/errors.js'
import type { Site } from './site.js'

const VARIABLE = 'SITECTL_PLUGIN_DIR'

/** What a definition's commands get. A value from the caller's shell would be another site's, so it is cleared. */
export function pluginDirEnv({ pluginDir }: Site): NodeJS.ProcessEnv {
  return { [VARIABLE]: pluginDir }
}

/** Call it before these commands run. Throws if one of them names a plugin's folder that is not there; returns warnings. */
export function checkPluginDir(site: Site, commands: (string | string[])[]): string[] {
  const needed = commands.flat().some((text) => text.includes(VARIABLE))
  if (!needed || !site.plugin || site.pluginDir) return []
  throw new SitectlError(`A command of this site uses ${VARIABLE}, but the plugin ${site.plugin} has no folder here.`, {
    code: 'PluginNotFound',
    advice: ['See the plugins: sitectl plugins'],
  })
}
