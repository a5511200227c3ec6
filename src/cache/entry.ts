import { readFileSync } from 'node:fs'
import * as z from 'zod/mini'
import { cacheFile } from '../state/files.js'

export const CACHE_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000

const text = z.string()
const hashes = z.record(text, text)

const entrySchema = z.object({
  version: z.literal(2),
  key: z.object({ host: text, user: text, plugin: text, dir: text, override: text, definition: text }),
  markedAt: z.number(),
  /** What the run left: a fingerprint or id for each thing, by its kind and its name. */
  receipt: z.record(text, hashes),
  /** These only save time: what to ask Docker for while the model loads, and the content of known file stamps. */
  hints: z.object({
    images: z.array(text),
    baseImages: z.optional(z.array(text)),
    inspected: z.array(text),
    narrow: z.optional(z.object({ project: text, databaseVolumes: z.array(text) })),
    contents: hashes,
  }),
})

export type CacheEntry = z.infer<typeof entrySchema>
export type CacheKey = CacheEntry['key']
export type Receipt = CacheEntry['receipt']
export type Hints = CacheEntry['hints']

export function readCacheEntry(dir: string): CacheEntry | undefined {
  return readCached(cacheFile(dir), entrySchema)
}

/** Whatever is wrong with a cache file, it is only a miss. */
export function readCached<T>(file: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(file, 'utf8')))
  } catch {
    return undefined
  }
}
