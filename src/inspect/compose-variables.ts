import { openProject } from '../compose/project.js'
import { identify } from '../site/identity/identify.js'
import { withSiteFiles } from '../site/listed-files.js'
import type { Checkout } from '../state/checkout.js'

const CHOOSING = ['COMPOSE_PROJECT_NAME', 'COMPOSE_FILE', 'COMPOSE_PATH_SEPARATOR', 'COMPOSE_ENV_FILES']

/** What sitectl gives Compose for this checkout. */
export async function readComposeVariables(checkout: Checkout): Promise<Record<string, string>> {
  const { identity } = await identify(openProject(await withSiteFiles(checkout)), { provisional: false })
  const env: NodeJS.ProcessEnv = { ...identity.project.env, COMPOSE_PROJECT_NAME: identity.name }
  const ports = (identity.applied?.own.ports ?? []).flatMap(({ variable }) => variable ?? [])
  return Object.fromEntries([...CHOOSING, ...ports].flatMap((name) => (env[name] ? [[name, env[name]]] : [])))
}
