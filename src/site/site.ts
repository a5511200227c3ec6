import { join, posix } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { readYaml } from '../lib/yaml-file.js'
import { findLockedFolder, findPlugin, isFolderReference } from '../plugins/find.js'
import { LOCK_FILE, type PluginLock, readLock } from '../plugins/lock-file.js'
import { folderOf } from '../plugins/plugin.js'
import { type CreateDefinition, type SiteFile, siteFileSchema } from '../plugins/schema.js'
import type { Checkout } from '../state/checkout.js'
import { SITE_FILE } from '../state/files.js'

import { withListedFiles } from './listed-files.js'

/** A checkout with the definition that applies to it. An unmanaged one has an empty definition. */
export interface Site {
  checkout: Checkout
  managed: boolean
  plugin: string | undefined
  /** The plugin's folder, if it has one on this machine. */
  pluginDir?: string
  /** The release of the plugin that the definition comes from, if the site runs from its lock file. */
  locked?: PluginLock['plugin']
  /** With what sitectl.yaml adds to it. */
  definition: CreateDefinition
  /** The definition left its artifacts to be inferred, and those that it lists are only the site's additions. */
  alsoInfersArtifacts?: boolean
  /** The file, or the executable, that the definition comes from. */
  source: string | undefined
}

type Origin = Pick<Site, 'plugin' | 'pluginDir' | 'locked' | 'definition' | 'source'>

export async function loadSite(checkout: Checkout): Promise<Site> {
  const declared = readSiteFile(checkout.dir)
  const origin = await findDefinition(checkout, declared)
  if (!origin) return unmanagedSite(checkout)
  return {
    checkout: withListedFiles(checkout, declared?.compose_files),
    managed: true,
    ...origin,
    definition: withAdditions(origin.definition, declared),
    alsoInfersArtifacts: Boolean(declared?.init_artifacts && !origin.definition.init_artifacts),
  }
}

export function unmanagedSite(checkout: Checkout): Site {
  return { checkout, managed: false, plugin: undefined, definition: { name: 'default' }, source: undefined }
}

export function readSiteFile(dir: string): SiteFile | undefined {
  return readYaml(join(dir, SITE_FILE), siteFileSchema)
}

/** A plugin's name or folder. The checkout's own sitectl.yaml wins over its context. */
export function pluginReference({ context }: Checkout, declared: SiteFile | undefined): string | undefined {
  return declared ? declared.plugin : context?.plugin || undefined
}

/** A lock stops applying when the user chooses another plugin or definition. */
export function lockApplies({ plugin, definition }: PluginLock, reference: string, declared?: SiteFile): boolean {
  return plugin.name === reference && definition.name === (declared?.definition ?? definition.name)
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

/** Where both have one path or one command's name, the site's wins, so a plugin's new release cannot clash with it. */
export function withAdditions(definition: CreateDefinition, declared: SiteFile | undefined): CreateDefinition {
  const { init_artifacts: artifacts, first_start, commands } = declared ?? {}
  const added = artifacts?.map(({ path }) => posix.resolve('/', path))
  const others = (definition.init_artifacts ?? []).filter(({ path }) => !added?.includes(posix.resolve('/', path)))
  return {
    ...definition,
    ...(artifacts && { init_artifacts: [...others, ...artifacts] }),
    ...(first_start && { first_start: [...(definition.first_start ?? []), ...first_start] }),
    ...(commands && { commands: { ...definition.commands, ...commands } }),
  }
}

async function findDefinition(checkout: Checkout, declared: SiteFile | undefined): Promise<Origin | undefined> {
  const { dir } = checkout
  if (declared?.create_definitions) {
    const source = join(dir, SITE_FILE)
    const definition = chooseDefinition(declared.create_definitions, declared.definition, source)
    return { plugin: undefined, definition, source }
  }
  const reference = pluginReference(checkout, declared)
  if (!reference) return undefined
  const lock = isFolderReference(reference) ? undefined : readLock(dir)
  if (lock && lockApplies(lock, reference, declared)) {
    const { plugin: locked, definition } = lock
    return { plugin: reference, pluginDir: findLockedFolder(locked), locked, definition, source: join(dir, LOCK_FILE) }
  }
  const plugin = await findPlugin(reference, dir)
  const definition = chooseDefinition(plugin.definitions, declared?.definition, `The plugin ${plugin.name}`)
  return { plugin: plugin.name, pluginDir: folderOf(plugin), definition, source: plugin.file }
}
