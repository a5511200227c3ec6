import { readFileSync } from 'node:fs'

/** For a file that can be done without: whatever is wrong with it, the result is `undefined`. */
export function readJson(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, 'utf8'))
  } catch {
    return undefined
  }
}
