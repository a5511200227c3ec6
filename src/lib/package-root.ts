import { createRequire } from 'node:module'
import { dirname } from 'node:path'

/** The folder of sitectl's own package, whichever chunk of the bundle asks. */
export function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve('sitectl/package.json'))
}
