import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { databasePasswordsSchema } from './database-passwords.js'
import { recordFile, recordsFolder } from './files.js'
import { formerImageSchema, imageRecordSchema } from './image-record.js'
import { lastStartSchema } from './last-start.js'
import { ownValuesSchema, usesSchema } from './own-values.js'

// The schemas are loose, so that keys from a later sitectl survive a change.

const VERSION = 1
const text = z.string()
const names = z.array(text)
const hashes = z.record(text, text)

const storeSchema = z.looseObject({
  kind: z.enum(['volume', 'anonymous', 'folder']),
  /** Its key in the Compose file, SERVICE:PATH, or the folder. */
  name: text,
  /** The volume's name, or the folder's path, which is relative inside the checkout. */
  source: text,
  database: z.boolean(),
  /** Tells a volume from a later one of the same name. */
  createdAt: z.optional(text),
  /** Where an anonymous volume is mounted. */
  mount: z.optional(z.looseObject({ service: text, replica: z.number(), path: text })),
})

/** A Compose project on one daemon that the checkout has used. Of two checkouts' claims, the later holds. */
const claimSchema = z.looseObject({
  name: text,
  daemon: text,
  daemonRoot: z.optional(text),
  claimedAt: z.number(),
  initVolumes: names,
  externalVolumes: names,
  stores: z.optional(z.array(storeSchema)),
  /** The site was cleaned, and no longer uses what is left. */
  cleaned: z.optional(z.boolean()),
})

/** The image that last wrote a database's store. */
const writerSchema = z.looseObject({
  image: z.optional(text),
  imageId: text,
  imageLabel: z.optional(text),
  /** The data has come from a snapshot since the database's container last ran. */
  restored: z.optional(z.boolean()),
})

const recordSchema = z.looseObject({
  version: z.literal(VERSION),
  dir: text,
  /** Survives a rename of the folder. */
  folderId: z.optional(text),
  /** Git's root commits, each with the checkout's place in the repository. */
  history: z.optional(names),
  /** Where the checkout was before, as long as containers from there exist. */
  formerDirs: z.optional(names),
  /** Another folder has since taken the place of this one. */
  displaced: z.optional(z.boolean()),
  /** The name that an earlier folder gave the project. It takes the place of today's folder's. */
  keptName: z.optional(text),
  own: z.optional(ownValuesSchema),
  uses: z.optional(usesSchema),
  plugin: z.optional(text),
  project: z.optional(claimSchema),
  /** Other names and daemons under which data survives. */
  earlierProjects: z.optional(z.array(claimSchema)),
  folders: z.optional(z.array(storeSchema)),
  /** By a store's source. */
  writers: z.optional(z.record(text, writerSchema)),
  /** The name of the folder with the site's snapshots. */
  library: z.optional(text.check(z.regex(/^\w+$/))),
  /** These stores, by source, hold neither their old data nor this snapshot's. */
  unfinishedRestore: z.optional(
    z.looseObject({
      snapshot: text,
      stores: names,
      /** The flags that it was run with. */
      flags: z.optional(names),
      /** The data from before it is in the newest automatic snapshot. */
      undoable: z.optional(z.boolean()),
      /** Set when the data came from a fork: the folders of the source and of the copy. */
      fork: z.optional(z.looseObject({ from: text, to: text })),
    }),
  ),
  /** Services were stopped for a snapshot, and have not been started again. */
  stoppedForCopy: z.optional(z.boolean()),
  /** The ids of their containers. */
  stoppedContainers: z.optional(names),
  /** The checkout whose data a fork has copied here. It is kept until the copy has started. */
  forkOf: z.optional(text),
  /** The data was made by a start, and `first_start` has not succeeded on it. */
  firstStartDue: z.optional(z.boolean()),
  initFinished: z.boolean(),
  /** Kept from the start of an init until a successful up, to find containers that mount a replaced artifact. */
  beforeInit: z.optional(z.looseObject({ artifacts: hashes, containers: names })),
  lastStart: z.optional(lastStartSchema),
  /** The paths of the generated credentials that the site has run with. */
  secrets: names,
  /** A fingerprint of each credential that the site has run with. */
  credentials: z.optional(hashes),
  /** No reconcile has looked at the credentials yet, so one that is not listed may still open the data. */
  credentialsUnknown: z.optional(z.boolean()),
  databasePasswords: z.optional(databasePasswordsSchema),
  /** What each `copy_from` artifact held when sitectl last wrote it, unless the user had edited it by then. */
  copies: hashes,
  /** The keys of its example that each copied env file has had. */
  exampleKeys: z.optional(z.record(text, names)),
  /** By service. */
  images: z.record(text, imageRecordSchema),
  formerImages: z.optional(z.array(formerImageSchema)),
})

/** What must outlive the cache. It holds names and hashes, never values. Change it through record-changes.ts. */
export type CheckoutRecord = z.infer<typeof recordSchema>
export type UnfinishedRestore = NonNullable<CheckoutRecord['unfinishedRestore']>
export type Writer = z.infer<typeof writerSchema>
export type Claim = z.infer<typeof claimSchema>
export type RecordedStore = z.infer<typeof storeSchema>

export function blankRecord(dir: string): CheckoutRecord {
  return { version: VERSION, dir, initFinished: true, secrets: [], copies: {}, images: {} }
}

/** The record that is stored for this path. Whether it is about the folder that is there now is another question. */
export function readRecord(dir: string): CheckoutRecord | 'damaged' | undefined {
  const file = recordFile({ dir })
  const content = unlessMissing(file, (path) => readFileSync(path, 'utf8'))
  if (content === undefined) return undefined
  const stored = parseJson(content)
  if (z.object({ version: z.number().check(z.gt(VERSION)) }).safeParse(stored).success) {
    throw new SitectlError(`The record of this checkout, ${file}, was written by a newer sitectl.`, {
      code: 'RecordTooNew',
      advice: ['Upgrade sitectl.'],
    })
  }
  return recordSchema.safeParse(stored).data ?? 'damaged'
}

/** For a step that changes the record of a checkout which its run has claimed. */
export function currentRecord(dir: string): CheckoutRecord {
  const stored = readRecord(dir)
  return stored === undefined || stored === 'damaged' ? blankRecord(dir) : stored
}

/** The records of all checkouts, less those that cannot be understood. */
export function readAllRecords(): CheckoutRecord[] {
  const folder = recordsFolder()
  const entries = unlessMissing(folder, (path) => readdirSync(path, { withFileTypes: true })) ?? []
  return entries
    .filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    .map(({ name }) => unlessMissing(join(folder, name), (path) => readFileSync(path, 'utf8')) ?? '')
    .flatMap((content) => recordSchema.safeParse(parseJson(content)).data ?? [])
}

/** The current one comes first. */
export function claimsOf({ project, earlierProjects = [] }: CheckoutRecord): Claim[] {
  return [...(project ? [project] : []), ...earlierProjects]
}

export function isOnDaemon({ daemon, daemonRoot }: Claim, { id, root }: { id: string; root: string }): boolean {
  return daemon === id && (daemonRoot ?? root) === root
}

export function withoutStores(record: CheckoutRecord, sources: string[]): CheckoutRecord {
  const stores = record.project?.stores?.filter(({ source }) => !sources.includes(source))
  const broken = record.unfinishedRestore?.stores.filter((source) => !sources.includes(source)) ?? []
  return {
    ...record,
    project: record.project && { ...record.project, stores },
    writers:
      record.writers &&
      Object.fromEntries(Object.entries(record.writers).filter(([source]) => !sources.includes(source))),
    unfinishedRestore:
      record.unfinishedRestore && broken.length > 0 ? { ...record.unfinishedRestore, stores: broken } : undefined,
  }
}

/** Whether a credential that the record does not list is certain to be new. */
export function knowsCredentials(record: CheckoutRecord): boolean {
  return !record.credentialsUnknown && claimsOf(record).length + (record.folders?.length ?? 0) > 0
}

function parseJson(content: string): unknown {
  try {
    return JSON.parse(content)
  } catch {
    return undefined
  }
}
