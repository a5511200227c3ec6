import type { InitArtifact } from '../../plugins/artifact-schema.js'

/** It stands alone, so that a pass-through, which may word an artifact, loads no schema. */
export function keyNames({ generate = [] }: InitArtifact): string[] {
  return generate.map((entry) => (typeof entry === 'string' ? entry : entry.key))
}
