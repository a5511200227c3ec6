import { join } from 'node:path'
import { stringify } from 'yaml'
import { commandText } from '../lib/text.js'
import { isOlder } from '../lib/versions.js'
import { LOCK_FILE, type PluginLock, releaseText } from '../plugins/lock-file.js'
import { originalOf } from '../plugins/template.js'
import { SITE_FILE } from '../state/files.js'
import type { FileChange, KeepReason } from '../workflows/upgrade/file-changes.js'
import type { NewOption } from '../workflows/upgrade/new-options.js'
import type { UpgradePlan } from '../workflows/upgrade/plan.js'
import { differenceLines, fileDifference, textDifference } from './difference.js'
import { GOOD, type Line, paint } from './output.js'

const REASONS: Record<KeepReason, string> = {
  edited: "edited here (+ marks the template's lines that it lacks)",
  differs: "differs, and may have been edited here (+ marks the template's lines that it lacks)",
  deleted: 'deleted here; --add-missing brings it back',
  dropped: 'edited here; the template no longer has it',
  blocked: 'a folder, file or symlink of this site is in its place',
  'other-compose-file': "not added, since this site's Compose file has another name",
}

/** The plan, with the differences. */
export function upgradeLines(plan: UpgradePlan): Line[] {
  const { from, to, files, editsSiteFile, hasChanges } = plan
  const definition = definitionDifference(plan)
  const row = (action: string, path: string, note?: string): Line => [
    paint(action === 'keep' ? 'yellow' : 'cyan', `  ${action.padEnd(6)}`),
    ` ${path}${note ? `: ${note}` : ''}`,
  ]
  return [
    ...(hasChanges ? [paint('bold', heading(from, to))] : []),
    ...files.flatMap((change) => (change.action === 'keep' ? [] : [row(change.action, change.path)])),
    ...(editsSiteFile ? [row('write', SITE_FILE, `the definition is "${to.definition.name}"`)] : []),
    ...(hasChanges ? [row('write', LOCK_FILE, definition.length > 0 ? 'the definition changes' : undefined)] : []),
    ...differenceLines(definition),
    ...files.flatMap((change) =>
      change.action === 'keep'
        ? [
            row('keep', change.path, REASONS[change.reason]),
            ...differenceLines(differenceOf(change) ?? []),
            ...compareLines(plan, change),
          ]
        : [],
    ),
  ]
}

export function upgradeWarnings({ from, to, newOptions }: UpgradePlan): string[] {
  const [locked, installed] = [from?.plugin.version, to.plugin.version]
  // A release's own previews have the longer name, yet come before it.
  const isBack = locked && installed && isOlder(installed, locked) && !locked.startsWith(`${installed}-`)
  return [
    ...(isBack ? [`The installed ${releaseText(to.plugin)} is older than the site's ${locked}.`] : []),
    ...newOptions.map(optionText),
  ]
}

export function upgradedLines({ to, files, hasChanges }: UpgradePlan): Line[] {
  if (!hasChanges) return [[GOOD, ` The site is up to date with ${releaseText(to.plugin)}.`]]
  const hasKept = files.some(({ action }) => action === 'keep')
  return [
    [GOOD, ` The site is now locked to ${releaseText(to.plugin)}. Commit ${LOCK_FILE} with the changed files.`],
    ...(hasKept
      ? [
          'To see the kept files again: sitectl upgrade --dry-run --diff',
          "To take the template's copy of one, move yours away and run: sitectl upgrade --add-missing",
        ]
      : []),
    'Apply it with: sitectl up',
  ]
}

export function upgradeDocument(plan: UpgradePlan): object {
  const { from, to, files, hasChanges } = plan
  const release = ({ plugin, definition }: PluginLock) => ({
    version: plugin.version ?? null,
    definition: definition.name,
  })
  return {
    plugin: to.plugin.name,
    from: from ? release(from) : null,
    to: release(to),
    upToDate: !hasChanges,
    newOptions: plan.newOptions.map(({ key, result }) => ({ key, result })),
    definitionDiff: definitionDifference(plan).join('\n'),
    files: files.map((change) => ({
      path: change.path,
      action: change.action,
      ...(change.action === 'keep' && { reason: change.reason, diff: differenceOf(change)?.join('\n') }),
    })),
  }
}

function heading(from: PluginLock | undefined, { plugin }: PluginLock): string {
  if (!from) return `Lock this site to ${releaseText(plugin)}:`
  if (from.plugin.version === plugin.version) return `Take the changes in ${releaseText(plugin)}:`
  return `Move from ${releaseText(from.plugin)} to ${plugin.version ?? 'the installed version'}:`
}

function definitionDifference({ from, to }: UpgradePlan): string[] {
  return from ? textDifference(stringify(from.definition), stringify(to.definition)) : []
}

function differenceOf({ path, reason, ours, theirs }: FileChange & { action: 'keep' }): string[] | undefined {
  const isShown = theirs && (ours || reason === 'other-compose-file')
  return isShown ? fileDifference(path, ours ?? Buffer.alloc(0), theirs) : undefined
}

function compareLines(
  { comparison, templateFolder }: UpgradePlan,
  { path, ours }: FileChange & { action: 'keep' },
): Line[] {
  if (!ours || !templateFolder) return []
  return [
    `    See both sides: ${commandText(['diff', '-u', join(comparison.dir, path), originalOf(templateFolder, path)])}`,
  ]
}

function optionText({ key, description, path, result }: NewOption): string {
  const option = `${key}${description ? ` (${description})` : ''}`
  return {
    kept: `The plugin has a new option, ${option}. It keeps the value that this site has for it.`,
    default: `The plugin has a new option, ${option}. It gets its default, in ${path}.`,
    optional: `The plugin has a new option, ${option}. Set it in ${path} if you need to.`,
    required: `The plugin now requires ${option}, and this site has no value for it. Set it in ${path} before the next up.`,
  }[result]
}
