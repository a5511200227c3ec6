import { backingFiles } from '../../compose/model.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { databasesOf } from '../data/databases.js'
import type { SiteFacts } from '../facts.js'
import { bestModel } from '../identity/identify.js'
import type { Artifact, ArtifactUses, Credential } from './kind.js'
import { kindOf } from './kinds.js'

export function artifactUses({ identity, stored }: SiteFacts, definition: CreateDefinition): ArtifactUses {
  const model = bestModel(identity.loaded)
  const databases = model ? [...databasesOf(model).values()] : []
  return {
    dir: identity.project.dir,
    envFiles: identity.project.envFiles,
    secretFiles: Object.values(model?.secrets ?? {}).flatMap(({ file }) => file ?? []),
    databaseSecretFiles: databases.flatMap((service) => (model ? backingFiles(model, service, 'secrets') : [])),
    hasInitCommands: Boolean(definition.docker_compose_init?.length),
    copies: stored.record.copies,
  }
}

export function credentialsAmong(artifacts: Artifact[], uses: ArtifactUses): Credential[] {
  return artifacts.flatMap((artifact) => kindOf(artifact).credentials?.(artifact, uses) ?? [])
}
