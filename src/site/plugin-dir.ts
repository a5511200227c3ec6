import { SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { installCommand } from '../plugins/find.js'
import { releaseText } from '../plugins/lock-file.js'
import { packageOf } from '../plugins/plugin.js'
import type { Site } from './site.js'

const VARIABLE = 'SITECTL_PLUGIN_DIR'
const REFERENCE = String.raw`\$\{?${VARIABLE}\}?`
/** A path inside double quotes, or one that ends with the shell's word. */
const PATH = new RegExp(String.raw`"${REFERENCE}/([^"]+)"|${REFERENCE}"?/([^\s"';|&<>()]+)`, 'g')

/** What a definition's commands get. A value from the caller's shell would be another site's, so it is cleared. */
export function pluginDirEnv({ pluginDir }: Site): NodeJS.ProcessEnv {
  return { [VARIABLE]: pluginDir }
}

export function usesPluginDir(commands: (string | string[])[]): boolean {
  return commands.flat().some((text) => text.includes(VARIABLE))
}

/** The paths in the plugin's folder that a definition names, apart from those that only the shell can work out. */
export function pluginDirPaths(definition: object): string[] {
  const paths = Object.values(definition).flatMap((value: unknown) => {
    if (typeof value === 'string') return [...value.matchAll(PATH)].map(([, quoted, bare = '']) => quoted ?? bare)
    return typeof value === 'object' && value ? pluginDirPaths(value) : []
  })
  return unique(paths).filter((path) => !/[$*?[{`\\]/.test(path))
}

/**
 * Call it before these commands run. Throws if one of them names a plugin's folder that is not there. Another release
 * than the locked one only gives a warning: to refuse would let every new release stop the site.
 */
export function checkPluginDir({ plugin, pluginDir, locked }: Site, commands: (string | string[])[]): string[] {
  if (!plugin || !usesPluginDir(commands)) return []
  if (!pluginDir) {
    const wanted = locked ?? { name: plugin }
    throw new SitectlError(
      `A command of this site uses ${VARIABLE}, but the plugin ${releaseText(wanted)} has no folder on this machine.`,
      { code: 'PluginNotFound', advice: [`Install it: ${installCommand(wanted)}`] },
    )
  }
  const { version } = packageOf(pluginDir)
  if (!locked || version === locked.version) return []
  return [
    `This site is locked to ${releaseText(locked)}, but a command takes files from the installed ${releaseText({ name: plugin, version })}. To make them match, run sitectl upgrade, or get the locked one: ${installCommand(locked)}`,
  ]
}
