import { dirname, resolve } from 'node:path'
import * as z from 'zod/mini'
import { readYaml } from '../lib/yaml-file.js'

const schema = z.looseObject({ compose_files: z.optional(z.array(z.string())) })

/** Whether this sitectl.yaml lists a Compose file in that folder. */
export function listsFileIn(siteFile: string, folder: string): boolean {
  const files = readYaml(siteFile, schema)?.compose_files ?? []
  return files.some((file) => dirname(resolve(dirname(siteFile), file)) === folder)
}
