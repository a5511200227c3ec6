import { basename, join, posix } from 'node:path'
import { readEnvFiles } from '../compose/env-file.js'
import { statIfPresent } from '../lib/files.js'
import type { InitArtifact } from '../plugins/artifact-schema.js'
import type { CreateDefinition } from '../plugins/schema.js'
import type { Checkout } from '../state/checkout.js'

/** The env file that gets a definition's options: `.env`, unless the definition makes only another one. */
export function optionsArtifact({ init_artifacts: artifacts = [] }: CreateDefinition): InitArtifact {
  return (
    artifacts.find(({ path }) => posix.normalize(path) === '.env') ??
    artifacts.find(({ path, copy_from, generate }) => generate || (copy_from && /\benv\b/.test(basename(path)))) ?? {
      path: '.env',
    }
  )
}

/** The keys of the required options that neither the env file nor the shell gives a value. */
export function blankOptions({ dir, env }: Pick<Checkout, 'dir' | 'env'>, definition: CreateDefinition): string[] {
  const required = (definition.options ?? []).filter((option) => option.default === undefined)
  if (required.length === 0) return []
  const file = join(dir, optionsArtifact(definition).path)
  const values = statIfPresent(file)?.isFile() ? readEnvFiles([file], env) : {}
  return required.map(({ key }) => key).filter((key) => !env[key] && !values[key])
}
