import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** The folder of sitectl's own package, whichever chunk of the bundle asks. Node's resolver is slow to load. */
export function packageRoot(from = import.meta.dirname): string {
  return existsSync(join(from, 'package.json')) || from === dirname(from) ? from : packageRoot(dirname(from))
}
