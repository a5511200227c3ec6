import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** Keeps a cache's folder from growing for ever. */
export function removeOlderThan(folder: string, milliseconds: number): void {
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(file).mtimeMs > milliseconds) rmSync(file)
  }
}
