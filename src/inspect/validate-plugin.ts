import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { isAbsolute, join, relative } from 'node:path'
import { stringify } from 'yaml'
import { SitectlError } from '../lib/errors.js'
import { statIfPresent } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { readYaml } from '../lib/yaml-file.js'
import { folderCandidate } from '../plugins/find.js'
import { loadPlugin, PLUGIN_FILE, type Plugin } from '../plugins/plugin.js'
import { type CreateDefinition, pluginFileSchema } from '../plugins/schema.js'
import { copyTemplate, templateFolder } from '../plugins/template.js'
import { readSiteFile } from '../site/site.js'
import { type Checkout, checkoutAt, isCheckout } from '../state/checkout.js'
import { SITE_FILE } from '../state/files.js'
import type { Finding } from './finding.js'
import { optionFindings, packageFindings, pluginDirFindings, templateFindings } from './plugin-rules.js'
import type { Validation } from './validate.js'

type ValidateSite = (checkout: Checkout) => Promise<Validation>

/** A folder that is a site too is checked as that site. */
export function isPluginFolder(dir: string): boolean {
  return existsSync(join(dir, PLUGIN_FILE)) && !isCheckout(dir)
}

/** Checks a plugin's package, and for each definition the site that `create` would make. */
export async function validatePlugin(
  dir: string,
  validateSite: ValidateSite,
  signal?: AbortSignal,
): Promise<Validation> {
  try {
    readYaml(join(dir, PLUGIN_FILE), pluginFileSchema)
  } catch (error) {
    return { findings: [invalid(error)], notes: ['Nothing else is checked until the definition loads.'] }
  }
  const plugin = await loadPlugin(folderCandidate(dir, dir))
  const results: Validation[] = [{ findings: packageFindings(plugin), notes: [] }]
  for (const definition of plugin.definitions) {
    const { name, docker_compose_repo: repo } = definition
    const folder = templateFolder(plugin, definition)
    results.push({
      findings: [...templateFindings(plugin, definition), ...pluginDirFindings(plugin, definition)],
      notes: [],
    })
    if (folder && statIfPresent(folder)?.isDirectory())
      results.push(await tryTemplate(plugin, definition, folder, (each) => validateSite({ ...each, signal })))
    else if (repo) results.push({ findings: [], notes: [`Not checked: the repository that "${name}" clones.`] })
  }
  // Definitions often share a template.
  const findings = new Map(results.flatMap((each) => each.findings).map((each) => [JSON.stringify(each), each]))
  return {
    findings: [...findings.values()].sort((a, b) => a.severity.localeCompare(b.severity)),
    notes: unique(results.flatMap(({ notes }) => notes)),
  }
}

/** Works on a copy, so that what the author's own tries left in the template cannot hide a fault. */
async function tryTemplate(
  plugin: Plugin,
  definition: CreateDefinition,
  folder: string,
  validateSite: ValidateSite,
): Promise<Validation> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'sitectl-validate-')))
  const dir = join(scratch, plugin.name)
  const template = relative(plugin.path, folder) || '.'
  const inPlugin = (text: string): string => text.replaceAll(dir, template).replaceAll(plugin.file, PLUGIN_FILE)
  try {
    copyTemplate(folder, definition, dir)
    const own = readSiteFile(dir)
    if (!own?.create_definitions)
      writeFileSync(join(dir, SITE_FILE), stringify({ ...own, plugin: plugin.path, definition: definition.name }))
    const checkout = checkoutAt(dir)
    const answers = (definition.options ?? []).map(({ key, default: value = '1' }) => [key, String(value)])
    const { findings, notes } = await validateSite({
      ...checkout,
      env: { ...checkout.env, ...Object.fromEntries(answers) },
    })
    const placed = findings.map(({ place, message, fix, ...rest }) => ({
      ...rest,
      place: place && (isAbsolute(place) ? inPlugin(place) : join(template, place)),
      message: inPlugin(message),
      fix: inPlugin(fix),
    }))
    return { findings: [...placed, ...optionFindings(plugin, definition, folder)], notes: notes.map(inPlugin) }
  } catch (error) {
    const { message, fix, ...rest } = invalid(error)
    const finding = { ...rest, rule: 'template-invalid', message: inPlugin(message), fix: inPlugin(fix) }
    return { findings: [finding], notes: [] }
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** Only for a fault in the plugin's files; one of this machine, such as a missing Docker, is thrown on. */
function invalid(error: unknown): Finding {
  const codes = ['FileInvalid', 'FileAccess', 'ComposeFileMissing']
  if (!(error instanceof SitectlError) || !codes.includes(error.code)) throw error
  const fix = error.advice.join(' ') || 'Correct the file at that place.'
  return { severity: 'error', rule: 'definition-invalid', path: '', place: null, message: error.message, fix }
}
