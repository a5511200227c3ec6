import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { stringify } from 'yaml'
import { readCacheEntry } from '../../cache/entry.js'
import { SitectlError } from '../../lib/errors.js'
import { realPathIfPresent } from '../../lib/files.js'
import { commandText } from '../../lib/text.js'
import { LOCK_FILE, lockText, makeLock } from '../../plugins/lock-file.js'
import type { Plugin } from '../../plugins/plugin.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { hashTemplate } from '../../plugins/template.js'
import { chooseDefinition, loadSite, readSiteFile } from '../../site/site.js'
import { type Checkout, checkoutAt } from '../../state/checkout.js'
import { editContext } from '../../state/context-edit.js'
import type { Context, SavedConfig } from '../../state/context-schema.js'
import { updateConfig, withContext } from '../../state/context-store.js'
import { readConfig } from '../../state/contexts.js'
import { SITE_FILE } from '../../state/files.js'
import { withCheckoutLock } from '../../state/lock.js'
import { type FileSource, fetchFiles, fileSourceOf, lastingFlags, type SourceFlags } from './fetch-files.js'
import { futureLocalSettings, ignoreArtifacts } from './ignore-artifacts.js'
import { entriesOf, notEmptyError } from './new-folder.js'
import { defaultsOf, type Values } from './options.js'
import { takePluginChanges } from './resume.js'
import { writeOptions } from './write-options.js'

// Files are gathered out of sight and moved up once complete, so that a rerun can tell them from the user's.
const GATHERING = '.sitectl-create'
const GATHERED = '.sitectl-create-complete'

export interface CreateRequest {
  plugin: Plugin
  definition: CreateDefinition
  path: string
  source: SourceFlags
  /** The options that were typed or answered. */
  values: Values
  contextName: string | undefined
  composeProjectName: string | undefined
  makeCurrent: boolean
  signal: AbortSignal
}

/** Fills the folder and saves its context, or resumes where an earlier try stopped. The checkout is then ready to reconcile. */
export async function createCheckout(request: CreateRequest, note: (message: string) => void): Promise<Checkout> {
  const dir = resolve(request.path)
  const source = fileSourceOf(request.plugin, request.definition, request.source)
  const context = contextFor(request, dir, await readConfig())
  await isUntouched(request, dir)
  let resumed = false
  const made = mkdirSync(dir, { recursive: true })
  try {
    await withCheckoutLock({ ...checkoutAt(dir), signal: request.signal }, note, async () => {
      resumed = !(await isUntouched(request, dir))
      if (resumed) note(`Resuming in ${dir}`)
      else await gather(request, source, dir, note)
      await updateConfig((config) => withContext(config, contextFor(request, dir, config), request.makeCurrent))
      moveUp(dir)
    })
  } catch (error) {
    if (made && entriesOf(dir).length === 0) rmdirSync(dir)
    throw error
  }
  const checkout = { ...checkoutAt(dir, context), signal: request.signal }
  if (resumed) await takePluginChanges(checkout, request.plugin, note)
  // A repository may bring a definition of its own.
  const site = await loadSite(checkout)
  const { values: given, definition } = request
  await withCheckoutLock(checkout, note, () => writeOptions(site, { given, defaults: defaultsOf(definition), resumed }))
  await ignoreArtifacts(site.checkout, site.definition, futureLocalSettings(site.checkout))
  return checkout
}

/** Throws unless the folder is empty, or holds this plugin's site that has yet to start. */
async function isUntouched({ plugin }: CreateRequest, dir: string): Promise<boolean> {
  const entries = entriesOf(dir).filter((name) => name !== GATHERING)
  if (entries.length === 0) return true
  const { contexts } = await readConfig()
  const begun =
    entries.includes(SITE_FILE) && contexts.some((each) => each.plugin === plugin.name && each['project-dir'] === dir)
  if (entries.includes(GATHERED) || (begun && !readCacheEntry(realPathIfPresent(dir) ?? dir))) return false
  throw notEmptyError(dir)
}

function contextFor(request: CreateRequest, dir: string, { contexts }: SavedConfig): Context {
  const isHere = (context: Context): boolean => context.type === 'local' && context['project-dir'] === dir
  const name = request.contextName ?? contexts.find(isHere)?.name ?? basename(dir)
  const existing = contexts.find((context) => context.name === name)
  if (existing && !isHere(existing) && (existing.type === 'remote' || existsSync(existing['project-dir']))) {
    throw new SitectlError(`The context "${name}" is taken by ${existing['project-dir']}.`, {
      code: 'ContextExists',
      advice: [
        'Name this one with --context NAME.',
        `Or forget the other: ${commandText(['sitectl', 'config', 'delete-context', name])}`,
      ],
    })
  }
  const changes = {
    plugin: request.plugin.name,
    'project-dir': dir,
    'compose-project-name': request.composeProjectName,
  }
  return editContext(name, existing && isHere(existing) ? existing : undefined, changes)
}

async function gather(
  request: CreateRequest,
  source: FileSource,
  dir: string,
  note: (message: string) => void,
): Promise<void> {
  const { plugin, definition, signal } = request
  const staging = join(dir, GATHERING)
  const discard = (): void => rmSync(staging, { recursive: true, force: true })
  note(`${'repo' in source ? 'Cloning' : 'Copying'} ${plugin.name}/${definition.name} into ${dir}`)
  try {
    discard()
    await fetchFiles(source, staging, signal)
    const hashes = hashTemplate(staging)
    // A repository that brings its own knows best what it needs.
    const siteFile = join(staging, SITE_FILE)
    if (!existsSync(siteFile))
      writeFileSync(siteFile, stringify({ plugin: plugin.name, definition: definition.name }), { flag: 'wx' })
    writeLock(request, staging, hashes)
    renameSync(staging, join(dir, GATHERED))
  } finally {
    discard()
  }
}

/** A repository that is a site already keeps its lock, and one with a definition of its own needs none. */
function writeLock({ plugin, definition, source }: CreateRequest, dir: string, hashes: Map<string, string>): void {
  const file = join(dir, LOCK_FILE)
  const declared = readSiteFile(dir)
  if (existsSync(file) || declared?.plugin !== plugin.name) return
  const locked = chooseDefinition(
    plugin.definitions,
    declared.definition ?? definition.name,
    `The plugin ${plugin.name}`,
  )
  writeFileSync(file, lockText(makeLock(plugin, locked, hashes, lastingFlags(source))), { flag: 'wx' })
}

function moveUp(dir: string): void {
  const gathered = join(dir, GATHERED)
  if (!existsSync(gathered)) return
  for (const name of readdirSync(gathered)) renameSync(join(gathered, name), join(dir, name))
  rmdirSync(gathered)
}
