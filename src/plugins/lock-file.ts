import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { describeIssue } from '../lib/schema-issues.js'
import { invalidFile } from '../lib/text-file.js'
import { originOf } from './installed.js'
import type { Plugin } from './plugin.js'
import { type CreateDefinition, definitionSchema } from './schema.js'
import { innerPath, text } from './schema-parts.js'

// JSON, since every up reads it: a YAML parser takes many times longer.
export const LOCK_FILE = 'sitectl.lock'
const VERSION = 1

const lockSchema = z.object({
  version: z.literal(VERSION),
  /** `from` is an `Origin`. */
  plugin: z.object({ name: text, package: z.optional(text), version: z.optional(text), from: z.optional(text) }),
  /** What `create` was told to clone in place of the definition's own source. */
  source: z.optional(z.object({ repo: z.optional(text), branch: z.optional(text) })),
  definition: definitionSchema,
  /** There may be thousands, and only `upgrade` needs them: see `lockedFiles`. */
  files: z.unknown(),
})

const filesSchema = z.record(innerPath, text)

export type PluginLock = z.infer<typeof lockSchema>

export function readLock(dir: string): PluginLock | undefined {
  const file = join(dir, LOCK_FILE)
  const bytes = unlessMissing(file, (path) => readFileSync(path))
  if (bytes === undefined) return undefined
  const data = parse(file, new TextDecoder().decode(bytes))
  const result = lockSchema.safeParse(data, { reportInput: true })
  if (result.success) return result.data
  const isNewer =
    Number((data as { version?: unknown } | null)?.version) > VERSION ||
    result.error.issues.some(({ code }) => code === 'unrecognized_keys')
  const { problem } = describeIssue(lockSchema, result.error.issues)
  if (!isNewer) throw damagedError(file, problem)
  throw new SitectlError(`${file} seems to be from a newer sitectl.`, {
    code: 'FileInvalid',
    details: [problem],
    advice: ['Install a newer sitectl. If the file was edited by hand, restore it from git.'],
  })
}

/** The hash of each of the template's files, by its path in the site. */
export function lockedFiles(dir: string, { files }: PluginLock): Map<string, string> {
  const result = filesSchema.safeParse(files)
  if (result.success) return new Map(Object.entries(result.data))
  throw damagedError(join(dir, LOCK_FILE), '"files" must give a hash for each path inside the checkout.')
}

export function makeLock(
  plugin: Plugin,
  definition: CreateDefinition,
  files: Map<string, string>,
  { repo, branch }: PluginLock['source'] = {},
): PluginLock {
  return {
    version: VERSION,
    plugin: { name: plugin.name, package: plugin.package, version: plugin.version, from: originOf(plugin) },
    source: repo || branch ? { repo: repo || undefined, branch: branch || undefined } : undefined,
    definition,
    files: Object.fromEntries([...files].sort(([a], [b]) => (a < b ? -1 : 1))),
  }
}

export function lockText(lock: PluginLock): string {
  return `${JSON.stringify(lock, null, 2)}\n`
}

/** "wiki 1.2.0" */
export function releaseText({ name, version }: PluginLock['plugin']): string {
  return version ? `${name} ${version}` : name
}

function parse(file: string, json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    throw damagedError(file, /^<{7} /m.test(json) ? 'It holds a merge conflict.' : 'It is not JSON.')
  }
}

function damagedError(file: string, problem: string): SitectlError {
  return invalidFile(
    `${file} is damaged. ${problem}`,
    'Restore it from git; after a merge, take one side whole.',
    'Or delete it, and write a new one with: sitectl upgrade',
  )
}
