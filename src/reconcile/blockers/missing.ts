import { composeAbilities } from '../../compose/abilities.js'
import { backingFiles, mountedVolumeKeys } from '../../compose/model.js'
import { isAlive } from '../../docker/containers.js'
import { isInSwarm, isLocalDaemon } from '../../docker/machine.js'
import { isWithin, shortPath } from '../../lib/files.js'
import type { Artifact } from '../../site/artifacts/kind.js'
import { networksUsed } from '../../site/clashes/subnets.js'
import { unpullableImages } from '../../site/images/unpullable.js'
import { isAbsent, mayBeWrittenFirst, missingMounts } from '../../site/mounts/missing.js'
import type { Blocker, Subject } from './blocker.js'

export async function missingExternals({ engine, model, live }: Subject): Promise<Blocker[]> {
  const volumes = mountedVolumeKeys(model)
    .flatMap((key) => model.volumes?.[key] ?? [])
    .filter(({ name, external }) => external && !live.volumes.some((volume) => volume.name === name))
  const ids = [...live.networks.values()]
  const networks = networksUsed(model).filter(
    ({ name, external }) => external && !live.networks.has(name) && !ids.includes(name),
  )
  // A swarm's node learns of a network only when a container joins it.
  const certain = networks.length > 0 && (await isInSwarm(engine)) ? [] : networks
  return [
    ...volumes.map(({ name }): Blocker => ({ kind: 'external-volume', name })),
    ...certain.map(({ name }): Blocker => ({ kind: 'external-network', name })),
  ]
}

export function missingImages({ identity, model, live }: Subject): Blocker[] {
  return unpullableImages(model, identity.project.settings, live).map((each) => ({ kind: 'image', ...each }))
}

export function missingBuildSecrets({ identity, model, live }: Subject, services: string[]): Blocker[] {
  return services.flatMap((service) =>
    backingFiles(model, { secrets: model.services[service]?.build?.secrets }, 'secrets')
      .filter((file) => isAbsent(file) && !isLeftToInit(live.artifacts, file))
      .map((file): Blocker => ({ kind: 'build-secret', service, path: shortPath(identity.project.dir, file) })),
  )
}

/** Docker makes no folder in the place of a secret, a config, or a mount that forbids it. */
export async function missingSources({ identity: { project }, model, live }: Subject): Promise<Blocker[]> {
  const running = new Set(live.containers.filter(isAlive).map(({ service }) => service))
  const missing = missingMounts(project.dir, model).filter(
    (mount) =>
      !mount.hasFolder &&
      !mount.bind?.bind?.create_host_path &&
      !running.has(mount.service) &&
      !isLeftToInit(live.artifacts, mount.path) &&
      !mayBeWrittenFirst(model, mount),
  )
  if (missing.length === 0) return []
  const [isLocal, { createsSource }] = await Promise.all([isLocalDaemon(project), composeAbilities(project)])
  return missing
    .filter(({ bind }) => isLocal && !(bind && createsSource(bind)))
    .map(({ service, path }) => ({ kind: 'mount-source', service, path: shortPath(project.dir, path) }))
}

/** The secret files that init expects to find, since the definition does not say how to make them. */
export function secretsLeftToUser({ model, live }: Subject): Blocker[] {
  const missing = live.artifacts.filter(
    ({ fault, value_from, copy_from }) => fault === 'missing' && !value_from && !copy_from,
  )
  return Object.entries(model.services).flatMap(([service, config]) =>
    missing
      .filter(({ file }) => backingFiles(model, config, 'secrets').includes(file))
      .map(({ path }): Blocker => ({ kind: 'mount-source', service, path })),
  )
}

export function isLeftToInit(artifacts: Artifact[], path: string): boolean {
  return artifacts.some(({ file, fault }) => fault && (isWithin(file, path) || isWithin(path, file)))
}
