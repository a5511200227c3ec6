import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { recordFile, recordsFolder } from './files.js'

const VERSION = 1
const names = z.array(z.string())
const hashes = z.record(z.string(), z.string())

const recordSchema = z.object({
  version: z.literal(VERSION),
  dir: z.string(),
  /** Survives a rename of the folder. */
  folderId: z.optional(z.string()),
  plugin: z.optional(z.string()),
  /** The Compose project that this checkout owns. Of two claims on one daemon, the later holds. */
  project: z.optional(
    z.object({
      name: z.string(),
      daemon: z.string(),
      claimedAt: z.number(),
      initVolumes: names,
      externalVolumes: names,
    }),
  ),
  initFinished: z.boolean(),
  /** Kept from the start of an init until a successful up, to find containers that mount a replaced artifact. */
  beforeInit: z.optional(z.object({ artifacts: hashes, containers: names })),
  /** The inline secrets and configs that each service was last started with, and the containers that hold older ones. */
  inline: z.optional(z.object({ services: hashes, outdated: names })),
  /** The paths of the `RandomSecret` artifacts that the site has run with. */
  secrets: names,
  /** What each `copy_from` artifact held when it was copied. */
  copies: hashes,
  /** What each service's image was built from. The id is empty until the build has succeeded. */
  images: z.record(z.string(), z.object({ id: z.string(), recipe: z.string(), files: z.optional(z.string()) })),
})

/** What must outlive the cache. It holds names and hashes, never values. */
export type CheckoutRecord = z.infer<typeof recordSchema>

export function blankRecord(dir: string): CheckoutRecord {
  return { version: VERSION, dir, initFinished: true, secrets: [], copies: {}, images: {} }
}

export function readRecord(dir: string): CheckoutRecord | 'damaged' {
  const file = recordFile(dir)
  const text = unlessMissing(file, (path) => readFileSync(path, 'utf8'))
  if (text === undefined) return blankRecord(dir)
  const stored = parseJson(text)
  if (z.object({ version: z.number().check(z.gt(VERSION)) }).safeParse(stored).success) {
    throw new SitectlError(`The record of this checkout, ${file}, was written by a newer sitectl.`, {
      code: 'RecordTooNew',
      advice: ['Upgrade sitectl.'],
    })
  }
  return recordSchema.safeParse(stored).data ?? 'damaged'
}

/** The records of all checkouts, less those that cannot be understood. */
export function readAllRecords(): CheckoutRecord[] {
  const folder = recordsFolder()
  const entries = unlessMissing(folder, (path) => readdirSync(path, { withFileTypes: true })) ?? []
  return entries
    .filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    .map(({ name }) => unlessMissing(join(folder, name), (path) => readFileSync(path, 'utf8')) ?? '')
    .flatMap((text) => recordSchema.safeParse(parseJson(text)).data ?? [])
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
