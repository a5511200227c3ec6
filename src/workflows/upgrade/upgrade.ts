import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import writeFileAtomic from 'write-file-atomic'
import { isMap, isScalar, stringify } from 'yaml'
import { SitectlError } from '../../lib/errors.js'
import { fileError, statIfPresent } from '../../lib/files.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { escapeRegExp } from '../../lib/text.js'
import { invalidFile, readTextFile } from '../../lib/text-file.js'
import { parseYaml } from '../../lib/yaml-file.js'
import { LOCK_FILE, lockText, type PluginLock } from '../../plugins/lock-file.js'
import { filesWithGeneratedValues } from '../../site/artifacts/kinds.js'
import { readSiteFile, withAdditions } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { SITE_FILE } from '../../state/files.js'
import { withCheckoutLock } from '../../state/lock.js'
import { ignoreArtifacts } from '../create/ignore-artifacts.js'
import { type FileChange, fileChanges } from './file-changes.js'
import { writeDefault } from './new-options.js'
import { planUpgrade, type UpgradeOptions, type UpgradePlan } from './plan.js'

export interface UpgradeDialogue {
  note(message: string): void
  /** Shows a plan that has changes. Returns only on a yes. */
  confirm(plan: UpgradePlan): Promise<void>
}

/** Moves a site's files and lock to the installed plugin. It starts and stops nothing. */
export async function upgrade(
  checkout: Checkout,
  options: UpgradeOptions & { dryRun: boolean },
  { note, confirm }: UpgradeDialogue,
): Promise<UpgradePlan> {
  const scratch = mkdtempSync(join(tmpdir(), 'sitectl-upgrade-'))
  const template = join(scratch, 'template')
  try {
    if (options.dryRun) return await planUpgrade(checkout, options, template)
    return await withCheckoutLock(checkout, note, async ({ signal }) => {
      const plan = await planUpgrade({ ...checkout, signal }, options, template)
      if (!plan.hasChanges) return plan
      await confirm(plan)
      signal.throwIfAborted()
      checkUnchanged(plan)
      await apply({ ...checkout, signal }, plan)
      return plan
    })
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** The user may have edited a file while the question waited. */
function checkUnchanged({ comparison, files }: UpgradePlan): void {
  const writes = (changes: FileChange[]): FileChange[] => changes.filter(({ action }) => action !== 'keep')
  if (isDeepStrictEqual(writes(files), writes(fileChanges(comparison)))) return
  throw new SitectlError("The site's files changed after they were listed, so nothing was upgraded.", {
    code: 'FilesChanged',
    advice: ['Run the command again.'],
  })
}

/** Each file is replaced whole, and the lock last: until then its hashes still tell which files were edited. */
async function apply(checkout: Checkout, { files, from, to, newOptions }: UpgradePlan): Promise<void> {
  const { dir } = checkout
  // The new .gitignore may not cover a secret that the definition no longer lists.
  await excludeFromGit(
    filesWithGeneratedValues(dir, from?.definition.init_artifacts).filter((file) => existsSync(file)),
  )
  for (const change of files) {
    checkout.signal?.throwIfAborted()
    if (change.action === 'remove') await changeFile(join(dir, change.path), (file) => removeFile(dir, file))
    else if (change.action !== 'keep') await writeFile(join(dir, change.path), change.content, change.mode)
  }
  await nameDefinition(dir, to)
  await ignoreArtifacts(checkout, withAdditions(to.definition, readSiteFile(dir)))
  for (const option of newOptions.filter(({ result }) => result === 'default'))
    await changeFile(join(dir, option.path), (file) => writeDefault(file, option))
  await writeFile(join(dir, LOCK_FILE), lockText(to))
}

/** Changes only the one value, so that the user's comments and layout stay. */
async function nameDefinition(dir: string, { plugin, definition: { name } }: PluginLock): Promise<void> {
  const file = join(dir, SITE_FILE)
  const text = readTextFile(file)
  if (text === undefined) return writeFile(file, stringify({ plugin: plugin.name, definition: name }))
  if ((readSiteFile(dir)?.definition ?? name) === name) return
  const { contents } = parseYaml(file, text).document
  const node = isMap(contents) ? contents.get('definition', true) : undefined
  if (!isScalar(node) || !node.range || node.type?.startsWith('BLOCK'))
    throw invalidFile(`Cannot change "definition" in ${file}.`, `Set it to ${name}, then run the command again.`)
  const mark = text.startsWith('\uFEFF') ? 1 : 0
  const value = /^[\w-]+$/.test(name) ? stringify(name).trimEnd() : JSON.stringify(name)
  await writeFile(file, text.slice(0, node.range[0] + mark) + value + text.slice(node.range[1] + mark))
}

function writeFile(path: string, content: string | Buffer, mode?: number): Promise<void> {
  return changeFile(path, (file) => {
    if (statIfPresent(file)?.isDirectory()) removeEmptyFolders(file)
    mkdirSync(dirname(file), { recursive: true })
    removePartialCopies(file, Buffer.from(content))
    return writeFileAtomic(file, content, { mode })
  })
}

/** A killed upgrade leaves the temporary file that it was writing: this name, a long number, and some of this content. */
function removePartialCopies(file: string, content: Buffer): void {
  const pattern = new RegExp(`^${escapeRegExp(basename(file))}\\.\\d{5,10}$`)
  for (const entry of readdirSync(dirname(file), { withFileTypes: true })) {
    if (!entry.isFile() || !pattern.test(entry.name)) continue
    const copy = join(dirname(file), entry.name)
    const partial = readFileSync(copy)
    if (content.subarray(0, partial.length).equals(partial)) rmSync(copy)
  }
}

/** As in git, the folders that this empties go too. */
function removeFile(dir: string, file: string): void {
  rmSync(file)
  for (let folder = dirname(file); folder !== dir && readdirSync(folder).length === 0; folder = dirname(folder))
    rmdirSync(folder)
}

/** Fails at the first file. */
function removeEmptyFolders(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyFolders(join(folder, entry.name))
  rmdirSync(folder)
}

async function changeFile(file: string, operation: (file: string) => unknown): Promise<void> {
  try {
    await operation(file)
  } catch (error) {
    const failure = fileError('change', file, error)
    failure.advice.push('The upgrade is not complete. To finish it, run it again: sitectl upgrade')
    throw failure
  }
}
