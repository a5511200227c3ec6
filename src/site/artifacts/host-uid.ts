import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { unlessMissing } from '../../lib/files.js'
import type { ArtifactKind } from './kind.js'

export const hostUidMarker: ArtifactKind = {
  isSecret: () => false,

  faultOf({ path }, { size }, dir) {
    if (size === 0n) return 'empty'
    const content = unlessMissing(resolve(dir, path), (file) => readFileSync(file, 'utf8'))
    return content?.trim() === hostUid() ? undefined : 'other-user'
  },

  writeFirst: (_artifact, _uses, write) => void write(`${hostUid()}\n`, 0o644),
}

export function hostUid(): string {
  return String(process.getuid?.())
}
