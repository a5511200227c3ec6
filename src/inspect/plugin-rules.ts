import { existsSync, readdirSync } from 'node:fs'
import { basename, join, posix, relative } from 'node:path'
import ignore from 'ignore'
import { toDotPath } from 'zod/v4/core'
import { assignmentsIn } from '../compose/env-file.js'
import { isWithin, readBytesOrEmpty, statIfPresent } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import { offsetOf } from '../lib/yaml-file.js'
import { hasHarmfulMark, readPackageFile } from '../plugins/package-file.js'
import { likelyName, PLUGIN_FILE, type Plugin } from '../plugins/plugin.js'
import type { CreateDefinition } from '../plugins/schema.js'
import { generatedPaths, templateFolder } from '../plugins/template.js'
import { optionsArtifact } from '../site/options.js'
import { pluginDirPaths } from '../site/plugin-dir.js'
import type { Finding } from './finding.js'
import { readSources } from './places.js'

const PACKAGE_FILE = 'package.json'

type Wording = Pick<Finding, 'severity' | 'rule' | 'message' | 'fix'>

/** What would go wrong only after `npm pack`, when the plugin reaches somebody else. */
export function packageFindings(plugin: Plugin): Finding[] {
  const at = (path: string, wording: Wording): Finding[] => [{ ...wording, path, place: PACKAGE_FILE }]
  const { name, package: label, version } = plugin
  if (!label || !version) {
    return at('', {
      severity: existsSync(join(plugin.path, PACKAGE_FILE)) ? 'error' : 'warning',
      rule: 'package-invalid',
      message: `To be installed, the plugin needs a ${PACKAGE_FILE} that is valid JSON, with a name and a version.`,
      fix: `Start from: { "name": "sitectl-${name}", "version": "0.1.0" }`,
    })
  }
  const unpacked = unpackedFiles(plugin)
  const isWellNamed = label.startsWith('@') ? likelyName({ ...plugin, label }) === name : label === `sitectl-${name}`
  return [
    ...(isWellNamed
      ? []
      : at('name', {
          severity: 'warning',
          rule: 'package-name',
          message: `The package is called ${label}, so "sitectl plugins install ${name}" will not find it.`,
          fix: `Call it sitectl-${name}.`,
        })),
    ...(hasHarmfulMark(plugin.path)
      ? at('', {
          severity: 'warning',
          rule: 'package-encoding',
          message: `${PACKAGE_FILE} starts with a byte order mark, so the commands will not load from a link or a tarball.`,
          fix: 'Save it as UTF-8 without one.',
        })
      : []),
    ...(unpacked.length === 0
      ? []
      : at('files', {
          severity: 'error',
          rule: 'not-packed',
          message: `npm would leave ${abridge(unpacked)} out of the package.`,
          fix: 'Add them to "files".',
        })),
  ]
}

export function templateFindings(plugin: Plugin, definition: CreateDefinition): Finding[] {
  const folder = templateFolder(plugin, definition)
  const at = (wording: Wording): Finding => inDefinition(plugin, definition, ['template'], wording)
  if (!folder) return []
  if (!statIfPresent(folder)?.isDirectory() || !isWithin(plugin.path, folder)) {
    const message = `The template, ${definition.template}, is not a folder inside the plugin.`
    return [at({ severity: 'error', rule: 'template-missing', message, fix: 'Add the folder, or correct the path.' })]
  }
  const inFile = (file: string, wording: Wording): Finding => ({
    ...wording,
    path: '',
    place: relative(plugin.path, file),
  })
  const generated = generatedPaths(definition).map((path) => join(folder, path))
  return [
    ...filesIn(folder)
      .filter((file) => basename(file) === '.gitignore')
      .map((file) =>
        inFile(file, {
          severity: 'warning',
          rule: 'gitignore-not-packed',
          message: 'npm leaves .gitignore out of a package.',
          fix: 'Rename it to _gitignore; create renames it back.',
        }),
      ),
    ...generated
      .filter((file) => existsSync(file))
      .map((file) =>
        inFile(file, {
          severity: 'warning',
          rule: 'generated-file-in-template',
          message: 'Each site generates this file, so create leaves it out; but npm may publish it, with its secrets.',
          fix: 'Delete it from the template.',
        }),
      ),
  ]
}

export function pluginDirFindings(plugin: Plugin, definition: CreateDefinition): Finding[] {
  return pluginDirPaths(definition)
    .filter((path) => !existsSync(join(plugin.path, path)))
    .map((path) =>
      inDefinition(plugin, definition, [], {
        severity: 'warning',
        rule: 'plugin-file-missing',
        message: `A command uses $SITECTL_PLUGIN_DIR/${path}, which the plugin does not have.`,
        fix: 'Add the file, or correct the path.',
      }),
    )
}

/** A teammate's clone makes its env file from the example, and is not asked for the options. */
export function optionFindings(plugin: Plugin, definition: CreateDefinition, folder: string): Finding[] {
  const { copy_from: example } = optionsArtifact(definition)
  if (!example) return []
  const keys = assignmentsIn(readBytesOrEmpty(join(folder, example))).map(({ key }) => key)
  return (definition.options ?? []).flatMap(({ key }, index) =>
    keys.includes(key)
      ? []
      : inDefinition(plugin, definition, ['options', index, 'key'], {
          severity: 'warning',
          rule: 'option-not-in-example',
          message: `${example} has no ${key}, so a clone of the site will have no value for it.`,
          fix: `Add ${key} to ${example}.`,
        }),
  )
}

function unpackedFiles(plugin: Plugin): string[] {
  const { files, oclif } = readPackageFile(plugin.path)
  if (!Array.isArray(files)) return []
  // npm reads this list as the patterns of an ignore file, with the opposite effect.
  const listed = ignore().add(files.map((pattern) => String(pattern).replace(/^\.\//, '/')))
  const commands = typeof oclif?.commands === 'string' ? [join(plugin.path, oclif.commands)] : []
  const used = plugin.definitions.flatMap(pluginDirPaths).map((path) => join(plugin.path, path))
  const usedFiles = used.filter((file) => isWithin(plugin.path, file) && statIfPresent(file)?.isFile())
  const single = [PLUGIN_FILE, ...usedFiles.map((file) => relative(plugin.path, file))]
  const folders = [...plugin.definitions.flatMap((each) => templateFolder(plugin, each) ?? []), ...commands, ...used]
  const lacking = folders.flatMap((folder) => {
    const inside = isWithin(plugin.path, folder) ? filesIn(folder).map((file) => relative(plugin.path, file)) : []
    const isLeftOut = inside.length > 0 && !inside.some((path) => listed.ignores(path))
    return isLeftOut ? [posix.join(relative(plugin.path, folder), '/')] : []
  })
  return unique([...single.filter((path) => path !== PACKAGE_FILE && !listed.ignores(path)), ...lacking])
}

function filesIn(folder: string): string[] {
  if (!statIfPresent(folder)?.isDirectory()) return []
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true })
  return entries.flatMap((entry) => (entry.isDirectory() ? [] : join(entry.parentPath, entry.name)))
}

function inDefinition(plugin: Plugin, definition: CreateDefinition, keys: PropertyKey[], wording: Wording): Finding {
  const path = ['create_definitions', plugin.definitions.indexOf(definition), ...keys]
  const [file] = readSources(plugin.path, [plugin.file])
  return { ...wording, path: toDotPath(path), place: file ? file.placeOf(offsetOf(file.document, path)) : PLUGIN_FILE }
}
