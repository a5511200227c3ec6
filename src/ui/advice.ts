import { type Line, paint } from './output.js'

export function adviceLine(advice: string): Line {
  return [paint('cyan', '  → '), advice]
}
