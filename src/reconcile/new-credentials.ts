import { resolve } from 'node:path'
import { referenceTo } from '../compose/env-file.js'
import { loadProject } from '../compose/load.js'
import { withVariables } from '../compose/project.js'
import { unique } from '../lib/lists.js'
import type { Credential } from '../site/artifacts/kind.js'
import { passwordUnknownError } from '../site/data/credentials.js'
import { hasData } from '../site/data/emptiness.js'
import { dataWithPassword, dataWithPasswordFile } from '../site/data/passwords.js'
import type { DataStore } from '../site/data/stores.js'
import type { SiteFacts } from '../site/facts.js'
import { bestModel } from '../site/identity/identify.js'
import type { Run } from './run.js'

/** A key or file that the site has never had is harmless to generate, unless a database with data would take it for its password. */
export async function checkNewCredentials(
  run: Run,
  { identity }: SiteFacts,
  keys: Credential[],
  stores: DataStore[],
): Promise<void> {
  const { project } = identity
  // The shell wins over the file.
  const names = keys.flatMap(({ key }) => (key && !project.env[key.name] ? [key.name] : []))
  // Each variable stands for itself, as it does in a model that does not load yet.
  const markers = Object.fromEntries(names.map((name) => [name, `\${${name}}`]))
  const model = bestModel(await loadProject(withVariables(project, markers)))
  if (!model) return
  const dataOf = ({ key, path }: Credential): DataStore[] => {
    if (!key) return dataWithPasswordFile(project.dir, model, stores, resolve(project.dir, path))
    if (!names.includes(key.name)) return []
    const reference = referenceTo(key.name)
    return dataWithPassword(
      project.dir,
      model,
      stores,
      (variable, value) => reference.test(value) || (variable === key.name && !value),
    )
  }
  const data = unique(keys.flatMap(dataOf))
  if (data.length === 0 || !(await hasData(run, data))) return
  throw passwordUnknownError(
    keys.filter((key) => dataOf(key).length > 0),
    data,
    identity.name,
  )
}
