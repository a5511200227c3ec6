import { mkdirSync } from 'node:fs'
import { SitectlError } from '../../lib/errors.js'
import { findPlugin, installCommand, isFolderReference } from '../../plugins/find.js'
import { lockedFiles, lockText, makeLock, type PluginLock, readLock } from '../../plugins/lock-file.js'
import type { Plugin } from '../../plugins/plugin.js'
import type { CreateDefinition, SiteFile } from '../../plugins/schema.js'
import { hashTemplate } from '../../plugins/template.js'
import { chooseDefinition, pluginReference, readSiteFile } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { SITE_FILE } from '../../state/files.js'
import { fetchFiles, fileSourceOf, lastingFlags, type SourceFlags } from '../create/fetch-files.js'
import { type Comparison, type FileChange, fileChanges } from './file-changes.js'
import { type NewOption, newOptions } from './new-options.js'

export interface UpgradeOptions extends Pick<Comparison, 'everyEdit' | 'addMissing'> {
  /** Move to this definition instead of the site's. */
  definition: string | undefined
  source: SourceFlags
}

export interface UpgradePlan {
  from: PluginLock | undefined
  to: PluginLock
  comparison: Comparison
  files: FileChange[]
  /** Where the template stays on this machine, unless it is a repository. */
  templateFolder: string | undefined
  newOptions: NewOption[]
  /** sitectl.yaml is missing, or names another definition. */
  editsSiteFile: boolean
  /** Whether anything would be written. */
  hasChanges: boolean
}

/** Fetches the installed plugin's template into `scratch`, and compares the site with it. */
export async function planUpgrade(checkout: Checkout, options: UpgradeOptions, scratch: string): Promise<UpgradePlan> {
  const { dir, signal } = checkout
  const declared = readSiteFile(dir)
  const name = pluginToFollow(checkout, declared)
  const found = readLock(dir)
  const from = found?.plugin.name === name ? found : undefined
  const plugin = await findInstalled(from?.plugin ?? { name }, dir)
  const definition = nextDefinition(plugin, options.definition, declared?.definition ?? from?.definition.name)

  const { everyEdit, addMissing } = options
  const { repo, branch } = options.source
  const flags = repo ? options.source : { repo: from?.source?.repo, branch: branch ?? from?.source?.branch }
  // A definition that only drives existing checkouts has no files.
  const hasFiles = flags.repo || flags.branch || definition.template || definition.docker_compose_repo
  const source = hasFiles ? fileSourceOf(plugin, definition, flags) : undefined
  if (source) await fetchFiles(source, scratch, signal)
  else mkdirSync(scratch)
  const template = { root: scratch, hashes: hashTemplate(scratch) }

  const to = makeLock(plugin, definition, template.hashes, lastingFlags(flags))
  const comparison = { dir, locked: from && lockedFiles(dir, from), template, everyEdit, addMissing }
  const files = fileChanges(comparison)
  const editsSiteFile = !declared || (declared.definition ?? definition.name) !== definition.name
  const hasChanges =
    !from || lockText(from) !== lockText(to) || editsSiteFile || files.some(({ action }) => action !== 'keep')
  const templateFolder = source && 'template' in source ? source.template : undefined
  const gained = from ? newOptions(checkout, from.definition, definition) : []
  return { from, to, comparison, files, templateFolder, newOptions: gained, editsSiteFile, hasChanges }
}

function pluginToFollow(checkout: Checkout, declared: SiteFile | undefined): string {
  const reference = pluginReference(checkout, declared)
  if (reference && !isFolderReference(reference)) return reference
  const why = declared || reference ? 'its definition is part of the checkout' : `it has no ${SITE_FILE}`
  throw new SitectlError(`The site in ${checkout.dir} follows no installed plugin: ${why}.`, {
    code: 'NothingToUpgrade',
    advice: ['upgrade is for sites that sitectl create made.'],
  })
}

async function findInstalled(locked: PluginLock['plugin'], dir: string): Promise<Plugin> {
  return findPlugin(locked.name, dir).catch((error: unknown) => {
    if (!(error instanceof SitectlError) || error.code !== 'PluginNotFound') throw error
    throw new SitectlError(`The plugin ${locked.name} is not installed, so there is no version to move to.`, {
      code: error.code,
      details: error.details,
      advice: [`Install it: ${installCommand({ ...locked, version: undefined })}`],
    })
  })
}

/** A plugin's only definition is the site's, whatever it is called now. */
function nextDefinition({ name, definitions }: Plugin, chosen?: string, current?: string): CreateDefinition {
  try {
    return chooseDefinition(definitions, chosen ?? (definitions.length > 1 ? current : undefined), `The plugin ${name}`)
  } catch (error) {
    if (error instanceof SitectlError) error.advice.push('Choose one: sitectl upgrade --definition NAME')
    throw error
  }
}
