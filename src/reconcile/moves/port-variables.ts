import { isDeepStrictEqual } from 'node:util'
import { readEnvFiles } from '../../compose/env-file.js'
import { readModel } from '../../compose/load.js'
import type { Model, Service } from '../../compose/model.js'
import { type ComposeProject, withVariables } from '../../compose/project.js'
import { unique } from '../../lib/lists.js'
import type { WantedPort } from '../../site/clashes/ports.js'
import { declaredProject } from '../../site/own-values/declared.js'

const LOCAL_HOST = String.raw`(localhost|127\.0\.0\.1|\[::1\])`

/** Finds the variable that moves this port, by asking Compose what each would do, and the variables that stay behind. */
export async function followPort(
  project: ComposeProject,
  model: Model,
  port: WantedPort,
  to: number,
): Promise<{ variable: string | undefined; mentions: string[] }> {
  const { model: before = model } = await readModel(project)
  for (const variable of await candidatesFor(project, port)) {
    const tried = withVariables(project, { [variable]: String(to) })
    const { model: after } = await readModel(tried)
    if (after && movesJustThis(before, after, port, to)) return { variable, mentions: mentionsOf(tried, after, port) }
  }
  return { variable: undefined, mentions: mentionsOf(project, before, port) }
}

async function candidatesFor(project: ComposeProject, { service, first, last }: WantedPort): Promise<string[]> {
  // This checkout's own list of ports would hide the variables in the declared one.
  const { project: declared } = declaredProject(project, {})
  const { model: raw } = first === last ? await readModel(declared, { raw: true }) : {}
  const names = [...JSON.stringify(raw?.services[service]?.ports ?? []).matchAll(/\$\{?(\w+)/g)]
  return unique(names.flatMap(([, name]) => name ?? [])).filter(
    (name) => (project.settings[name] || String(first)) === String(first),
  )
}

/** A variable that also says where a service listens, or where another one finds it, must stay as it is. */
function movesJustThis(before: Model, after: Model, { service, first, target }: WantedPort, to: number): boolean {
  const portsOf = ({ services }: Model, moved: boolean): unknown[] =>
    Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map((each) =>
        moved && name === service && each.published === String(first) ? { ...each, published: String(to) } : each,
      ),
    )
  if (!isDeepStrictEqual(portsOf(before, true), portsOf(after, false))) return false
  if (first !== target) return true
  // With one number on both sides, only a URL for the browser shows that the variable means the outer one.
  const rest = ({ services }: Model): string =>
    JSON.stringify(Object.values(services).map(({ ports, healthcheck, ...others }: Service) => others))
  const isUrl = new RegExp(`(?<=${LOCAL_HOST}:)(${first}|${to})(?!\\d)`, 'g')
  const checks = ({ services }: Model): unknown[] => Object.values(services).map(({ healthcheck }) => healthcheck)
  return (
    rest(before) !== rest(after) &&
    rest(before).replace(isUrl, '') === rest(after).replace(isUrl, '') &&
    isDeepStrictEqual(checks(before), checks(after))
  )
}

function mentionsOf(project: ComposeProject, { services }: Model, { first }: WantedPort): string[] {
  const inFiles = readEnvFiles(project.envFiles, project.env)
  const variables = [inFiles, ...Object.values(services).map(({ environment }) => environment)]
  const old = new RegExp(`${LOCAL_HOST}:${first}(?!\\d)`)
  return unique(
    variables
      .flatMap((each) => Object.entries(each ?? {}))
      .flatMap(([name, value]) => (old.test(value ?? '') ? [name] : [])),
  )
}
