import { readFileSync, statSync } from 'node:fs'
import { ifAllowed } from '../lib/if-allowed.js'

const MOST_BYTES = 512 * 1024

/** The text of a file that is read only for hints. One that is absent, unreadable or huge gives none. */
export function readSmallText(file: string): string {
  const stats = ifAllowed(() => statSync(file))
  if (!stats?.isFile() || stats.size > MOST_BYTES) return ''
  return new TextDecoder().decode(ifAllowed(() => readFileSync(file)))
}
