import { basename, posix } from 'node:path'
import type { InitArtifact } from '../plugins/artifact-schema.js'
import type { CreateDefinition } from '../plugins/schema.js'

/** The env file that gets a definition's options: `.env`, unless the definition makes only another one. */
export function optionsArtifact({ init_artifacts: artifacts = [] }: CreateDefinition): InitArtifact {
  return (
    artifacts.find(({ path }) => posix.normalize(path) === '.env') ??
    artifacts.find(({ path, copy_from, generate }) => generate || (copy_from && /\benv\b/.test(basename(path)))) ?? {
      path: '.env',
    }
  )
}
