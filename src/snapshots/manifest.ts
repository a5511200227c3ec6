import * as z from 'zod/mini'
import { toDotPath } from 'zod/v4/core'
import { damagedError, newerError } from './failures.js'

// A snapshot is a folder with manifest.json, a .tar.gz for each store, and a file for each credential.
// This is stored data: add optional keys freely, and raise the version for any other change.

export const VERSION = 1
export const MANIFEST_FILE = 'manifest.json'
/** The manifest and the credentials are read into memory whole. */
export const SMALL_FILE_BYTES = 1024 * 1024

const text = z.string().check(z.minLength(1))
const count = z.int().check(z.gte(0))
const time = z.iso.datetime()
const innerPath = text.check(z.refine((path) => path.split(/[/\\]/).every((part) => !['', '.', '..'].includes(part))))

/** What the manifest says of one of the snapshot's files. */
const part = (pattern: RegExp) => ({
  file: z.string().check(z.regex(pattern)),
  bytes: count,
  sha256: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
})

const storeFacts = z.object({
  /** A volume's key in the Compose file, a folder, or SERVICE:PATH. It is a label, and is never used as a path. */
  name: text,
  kind: z.enum(['volume', 'anonymous', 'folder']),
  database: z.boolean(),
  services: z.array(z.object({ service: text, image: z.optional(z.string()), imageId: z.optional(z.string()) })),
})

const credentialFacts = z.object({
  /** Relative to the checkout. */
  path: innerPath,
  mode: count.check(z.lte(0o777)),
  /** Set when the content is only these keys of an env file. */
  keys: z.optional(z.array(text)),
})

const snapshotFacts = z.object({
  automatic: z.boolean(),
  cause: z.catchall(
    z.object({ kind: text }),
    z.optional(z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])),
  ),
  site: z.object({ project: text, rootCommits: z.array(text) }),
  git: z.optional(z.object({ branch: z.optional(text), commit: z.optional(text) })),
  /** The definition's `first_start` had not yet succeeded on this data. */
  firstStartDue: z.optional(z.boolean()),
  /** `reason` is an identifier, such as `external`. */
  leftOut: z.array(z.object({ name: text, reason: text })),
})

const manifestSchema = z
  .object({
    version: z.literal(VERSION),
    name: text,
    createdAt: time,
    importedAt: z.optional(time),
    ...snapshotFacts.shape,
    stores: z.array(z.object({ ...storeFacts.shape, ...part(/^store-\d{1,6}\.tar\.gz$/), unpackedBytes: count })),
    credentials: z.array(
      z.object({
        ...credentialFacts.shape,
        ...part(/^credential-\d{1,6}$/),
        bytes: count.check(z.lte(SMALL_FILE_BYTES)),
      }),
    ),
  })
  .check(
    z.refine(({ stores, credentials }) =>
      [
        stores.map(({ name }) => name),
        credentials.map(({ path }) => path),
        [...stores, ...credentials].map(({ file }) => file),
      ].every((list) => new Set(list).size === list.length),
    ),
  )

export type Manifest = z.infer<typeof manifestSchema>
export type SnapshotFacts = z.infer<typeof snapshotFacts>
export type StoreFacts = z.infer<typeof storeFacts>
export type SavedStore = Manifest['stores'][number]
export type Credential = z.infer<typeof credentialFacts> & { content: Buffer }
export type Part = Pick<SavedStore, 'file' | 'bytes' | 'sha256'>

/** `place` is the folder or exported file that errors name. */
export function parseManifest(content: Buffer, place: string): Manifest {
  const value = parseJson(content, place)
  const version = z.object({ version: z.int() }).safeParse(value).data?.version
  if (version !== undefined && version > VERSION) throw newerError(place, version)
  const result = manifestSchema.safeParse(value)
  if (result.success) return result.data
  throw damagedError(place, `${MANIFEST_FILE} is not valid at ${JSON.stringify(firstProblem(result.error))}.`)
}

/** Throws on a manifest that could not be read back. */
export function formatManifest(manifest: Manifest): Buffer {
  const result = manifestSchema.safeParse(manifest)
  if (!result.success) throw new Error(`A snapshot's manifest is not valid at ${firstProblem(result.error)}.`)
  return Buffer.from(`${JSON.stringify(result.data, null, 2)}\n`)
}

export function partsOf({ stores, credentials }: Manifest): Part[] {
  return [...credentials, ...stores]
}

function parseJson(content: Buffer, place: string): unknown {
  try {
    return JSON.parse(content.toString())
  } catch {
    throw damagedError(place, `${MANIFEST_FILE} is not JSON.`)
  }
}

function firstProblem({ issues }: z.core.$ZodError): string {
  return toDotPath(issues[0]?.path ?? []).slice(0, 100) || 'the top level'
}
