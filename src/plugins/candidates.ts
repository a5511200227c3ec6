import { accessSync, constants, readdirSync, readFileSync, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import * as z from 'zod/mini'
import { unlessMissing } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { packageRoot } from '../lib/package-root.js'
import { invalidFile } from '../lib/text-file.js'
import { stateFolders } from '../state/folders.js'
import type { Candidate } from './plugin.js'

const EXECUTABLE_PREFIX = 'sitectl-'

/** The list that @oclif/plugin-plugins keeps. It is read here so that a plain up need not load oclif. */
const registrySchema = z.object({
  oclif: z.optional(
    z.object({ plugins: z.optional(z.array(z.object({ name: z.string(), root: z.optional(z.string()) }))) }),
  ),
})

export function installedCandidates(): Candidate[] {
  const { data } = stateFolders()
  const file = join(data, 'package.json')
  const text = unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? '{}'
  try {
    return (registrySchema.parse(JSON.parse(text)).oclif?.plugins ?? []).map(({ name, root }) =>
      root
        ? { source: 'linked', path: root, label: name }
        : { source: 'installed', path: join(data, 'node_modules', name), label: name },
    )
  } catch {
    throw invalidFile(
      `The list of installed plugins, ${file}, is damaged.`,
      'Delete it, then install the plugins again.',
    )
  }
}

export function bundledCandidates(): Candidate[] {
  const folder = join(packageRoot(), 'plugins')
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  return entries.map(({ name }) => ({ source: 'bundled', path: join(folder, name), label: name }))
}

export function executableCandidate(name: string): Candidate | undefined {
  const label = EXECUTABLE_PREFIX + name
  const path = pathFolders()
    .map((folder) => join(folder, label))
    .find(isExecutable)
  return path === undefined ? undefined : { source: 'executable', path, label }
}

export function executableCandidates(): Candidate[] {
  const labels = pathFolders()
    .flatMap(namesIn)
    .filter((name) => name.startsWith(EXECUTABLE_PREFIX))
  return unique(labels)
    .sort()
    .flatMap((label) => executableCandidate(label.slice(EXECUTABLE_PREFIX.length)) ?? [])
}

/** A relative entry would let a checkout supply a program. */
function pathFolders(): string[] {
  return unique((process.env.PATH ?? '').split(delimiter).filter(isAbsolute))
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}
