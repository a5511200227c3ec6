import { resolve } from 'node:path'
import { containerVariables } from '../docker/container-variables.js'
import { readBytesOrEmpty } from '../lib/files.js'
import { isEnvFile } from '../site/artifacts/copy.js'
import { guardedData, passwordOnlyInContainerError } from '../site/data/credentials.js'
import { databaseMounts } from '../site/data/databases.js'
import { isOwnPassword } from '../site/data/passwords.js'
import { bestModel } from '../site/identity/identify.js'
import { showVariableCommand } from './lost-secrets.js'
import type { Surveyed } from './observe/observe.js'
import type { Run } from './run.js'

/**
 * Where plain Compose or the first release started the site, no record says whether a lost env file had been edited. A
 * database's container does: it holds a password that no file has.
 */
export async function checkUnrecordedCopies({ engine }: Run, observation: Surveyed): Promise<void> {
  const { identity, live, stored, survey } = observation
  const { dir, files, envFiles, env } = identity.project
  const copies = live.artifacts.filter((each) => each.copy_from && isEnvFile(each, { envFiles }))
  const lost = copies.find(({ path, fault }) => fault && stored.record.credentials?.[path] === undefined)
  const data = guardedData(survey.stores)
  if (!lost || data.length === 0) return

  const services = bestModel(identity.loaded)?.services ?? {}
  const sources = [...files.loaded, ...envFiles, ...copies.flatMap(({ file, copy_from = '' }) => [file, copy_from])]
  const known = [
    ...sources.map((file) => readBytesOrEmpty(resolve(dir, file)).toString()),
    ...[env, ...Object.values(services).map(({ environment }) => environment)].flatMap((each) =>
      Object.values(each ?? {}),
    ),
  ]
  const databases = live.containers.filter(
    ({ role, service, mounts, workingDir = '' }) =>
      role === 'replica' &&
      ['ours', 'moved'].includes(live.origins[workingDir] ?? '') &&
      databaseMounts(service, services[service], mounts).length > 0,
  )
  for (const { id, name } of databases) {
    const [variable] =
      (await containerVariables(engine, id)).find(
        ([key, value]) => isOwnPassword(key) && value !== '' && !known.some((text) => text?.includes(value)),
      ) ?? []
    if (variable)
      throw passwordOnlyInContainerError(lost.path, showVariableCommand(name, variable), data, identity.name)
  }
}
