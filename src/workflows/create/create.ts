import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { stringify } from 'yaml'
import { readCacheEntry } from '../../cache/entry.js'
import { SitectlError } from '../../lib/errors.js'
import { realPathIfPresent } from '../../lib/files.js'
import { addToGitignore, unignored } from '../../lib/gitignore.js'
import { commandText } from '../../lib/text.js'
import type { Plugin } from '../../plugins/plugin.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { generatedSecretFiles } from '../../site/artifacts/kinds.js'
import { loadSite } from '../../site/site.js'
import { type Checkout, checkoutAt, SITE_FILE } from '../../state/checkout.js'
import { editContext } from '../../state/context-edit.js'
import type { Context, SavedConfig } from '../../state/context-schema.js'
import { updateConfig, withContext } from '../../state/context-store.js'
import { readConfig } from '../../state/contexts.js'
import { withCheckoutLock } from '../../state/lock.js'
import { addToDockerignore, dockerignoreChanges } from '../adopt/ignore-secrets.js'
import { surveyProject } from '../adopt/survey.js'
import { type FileSource, fetchFiles, fileSourceOf, type SourceFlags } from './fetch-files.js'
import { entriesOf, notEmptyError } from './new-folder.js'

// Files are gathered out of sight and moved up once complete, so that a rerun can tell them from the user's.
const GATHERING = '.sitectl-create'
const GATHERED = '.sitectl-create-complete'

export interface CreateRequest {
  plugin: Plugin
  definition: CreateDefinition
  path: string
  source: SourceFlags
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
  const made = mkdirSync(dir, { recursive: true })
  try {
    await withCheckoutLock({ ...checkoutAt(dir), signal: request.signal }, note, async () => {
      if (await isUntouched(request, dir)) await gather(request, source, dir, note)
      else note(`Resuming in ${dir}`)
      await updateConfig((config) => withContext(config, contextFor(request, dir, config), request.makeCurrent))
      moveUp(dir)
    })
  } catch (error) {
    if (made && entriesOf(dir).length === 0) rmdirSync(dir)
    throw error
  }
  const { init_artifacts = [] } = request.definition
  addToGitignore(
    dir,
    await unignored(
      dir,
      init_artifacts.map(({ path }) => path),
    ),
  )
  const checkout = { ...checkoutAt(dir, context), signal: request.signal }
  await keepSecretsOutOfBuilds(checkout)
  return checkout
}

async function keepSecretsOutOfBuilds(checkout: Checkout): Promise<void> {
  // A repository may bring a definition of its own.
  const secretFiles = generatedSecretFiles(checkout.dir, (await loadSite(checkout)).definition.init_artifacts)
  if (secretFiles.length === 0) return
  // The reconcile that follows reports a project that cannot load, and stops a build that would copy a secret.
  const survey = await surveyProject(checkout).catch((error: unknown) => {
    if (!(error instanceof SitectlError) || checkout.signal?.aborted) throw error
  })
  if (survey) addToDockerignore(checkout.dir, dockerignoreChanges(checkout.dir, survey.model, secretFiles))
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
    // A repository that brings its own knows best what it needs.
    const siteFile = join(staging, SITE_FILE)
    if (!existsSync(siteFile))
      writeFileSync(siteFile, stringify({ plugin: plugin.name, definition: definition.name }), { flag: 'wx' })
    renameSync(staging, join(dir, GATHERED))
  } finally {
    discard()
  }
}

function moveUp(dir: string): void {
  const gathered = join(dir, GATHERED)
  if (!existsSync(gathered)) return
  for (const name of readdirSync(gathered)) renameSync(join(gathered, name), join(dir, name))
  rmdirSync(gathered)
}
