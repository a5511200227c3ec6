import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { unlessMissing } from '../lib/files.js'
import { invalidFile } from '../lib/text-file.js'
import { stateFolders } from '../lib/user-folders.js'
import type { Candidate, PluginSource } from './plugin.js'

const text = z.optional(z.string())

const entrySchema = z.looseObject({
  /** The package's name. */
  name: z.string(),
  /** The folder of a linked plugin. */
  root: text,
  /** What was asked of the registry: a version, a range or a tag. */
  tag: text,
  /** A tarball's address. One with `file:` starts at the data folder. */
  url: text,
  /** Where npm installed it, below the data folder. Release 0.1.0 used the data folder itself for all plugins. */
  prefix: text,
})

const listSchema = z.object({ oclif: z.optional(z.object({ plugins: z.optional(z.array(entrySchema)) })) })

export type InstalledEntry = z.infer<typeof entrySchema>

export function installedListFile(): string {
  return join(stateFolders().data, 'package.json')
}

/** The installed and linked plugins. */
export function readInstalled(): InstalledEntry[] {
  const file = installedListFile()
  const content = unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? '{}'
  try {
    return listSchema.parse(JSON.parse(content)).oclif?.plugins ?? []
  } catch {
    throw invalidFile(
      `The list of installed plugins, ${file}, is damaged.`,
      'Delete it, then install the plugins again.',
    )
  }
}

export function candidateOf({ name, root, prefix = '.' }: InstalledEntry): Candidate {
  return root
    ? { source: 'linked', path: root, label: name }
    : { source: 'installed', path: join(stateFolders().data, prefix, 'node_modules', name), label: name }
}

/** How a plugin reached this machine. It is committed with a site, so it holds no path or address. */
export type Origin = 'registry' | 'url' | 'file' | Exclude<PluginSource, 'installed'>

export function originOf({ source, label }: Candidate): Origin {
  if (source !== 'installed') return source
  const url = readInstalled().find(({ name }) => name === label)?.url
  return url === undefined ? 'registry' : url.startsWith('file:') ? 'file' : 'url'
}
