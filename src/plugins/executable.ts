import { join } from 'node:path'
import * as z from 'zod/mini'
import { readCached } from '../cache/entry.js'
import { statIfPresent } from '../lib/files.js'
import { digest } from '../lib/fingerprint.js'
import { stateFolders } from '../lib/user-folders.js'
import type { Metadata } from './metadata-call.js'
import { definitionSchema } from './schema.js'

const cachedSchema = z.object({
  identity: z.string(),
  version: z.optional(z.string()),
  description: z.string(),
  definitions: z.array(definitionSchema),
})

/** A plugin of the Go sitectl. It is asked once for each version of its file. */
export async function askExecutable(path: string): Promise<Metadata> {
  const stats = statIfPresent(path)
  // The first part changes whenever sitectl keeps more of the reply.
  const identity = [2, stats?.dev, stats?.ino, stats?.size, stats?.mtimeNs, stats?.ctimeNs].join()
  const cacheFile = join(stateFolders().cache, 'executables', `${digest(path)}.json`)
  let known = readCached(cacheFile, cachedSchema)
  if (known?.identity !== identity) {
    const [{ askMetadata }, { saveCached }] = await Promise.all([
      import('./metadata-call.js'),
      import('../cache/save.js'),
    ])
    known = { identity, ...(await askMetadata(path)) }
    saveCached(cacheFile, known)
  }
  return { version: known.version, description: known.description, definitions: known.definitions }
}
