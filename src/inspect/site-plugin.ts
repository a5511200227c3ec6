import { SitectlError } from '../lib/errors.js'
import { findPlugin, isFolderReference } from '../plugins/find.js'
import { type PluginLock, readLock } from '../plugins/lock-file.js'
import type { Plugin } from '../plugins/plugin.js'
import { usesPluginDir } from '../site/plugin-dir.js'
import { lockApplies, pluginReference, readSiteFile } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'

/** The plugin that a site names, beside what this machine has of it. */
export interface SitePlugin {
  name: string
  /** Absent when the site follows the installed plugin. */
  locked: PluginLock['plugin'] | undefined
  /** Absent when it is missing or broken. */
  installed: Plugin | undefined
  /** The locked definition's own commands take files from the plugin's folder. */
  needsFolder: boolean
}

/** Nothing for a site whose definition is part of its checkout. */
export async function sitePlugin(checkout: Checkout): Promise<SitePlugin | undefined> {
  const declared = readSiteFile(checkout.dir)
  const name = pluginReference(checkout, declared)
  if (!name || isFolderReference(name)) return undefined
  const found = readLock(checkout.dir)
  const lock = found && lockApplies(found, name, declared) ? found : undefined
  const installed = await findPlugin(name, checkout.dir).catch((error: unknown) => {
    if (error instanceof SitectlError) return undefined
    throw error
  })
  return { name, locked: lock?.plugin, installed, needsFolder: usesPluginDir([JSON.stringify(lock?.definition ?? {})]) }
}
