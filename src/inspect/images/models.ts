import { relative } from 'node:path'
import { composeFiles, noComposeFileError } from '../../compose/files.js'
import { loadModel, modelError } from '../../compose/load.js'
import type { Service } from '../../compose/model.js'
import type { Target } from '../../docker/cli.js'

/** The services of all profiles, as Compose merges them. */
export interface View {
  project: string
  services: Map<string, Service>
  /** Variables are as they were typed, because the project cannot be loaded until it has its env files. */
  raw: boolean
}

export type ViewResult = View | { services?: undefined; complaint: string }

const AWAITS_VARIABLES = /env file|required variable|No value is set/

export async function requireView(target: Target): Promise<View> {
  const view = await loadView(target)
  if (view.services) return view
  throw modelError(view.complaint)
}

export async function loadView(target: Target, lenient = false): Promise<ViewResult> {
  if (composeFiles(target).loaded.length === 0) throw noComposeFileError(target.dir)
  const view = await loadViewAs(target, false, lenient)
  if (view.services || !AWAITS_VARIABLES.test(view.complaint)) return view
  const raw = await loadViewAs(target, true, lenient)
  return raw.services ? raw : view
}

/** The project as it would be without the override file, which may be what completes a service. */
export function loadDefaultView(target: Target): Promise<ViewResult> {
  const { loaded, override } = composeFiles(target)
  const files = loaded.filter((file) => file !== override).map((file) => relative(target.dir, file))
  if (files.length === 0) return Promise.resolve({ project: '', services: new Map(), raw: false })
  const env = { ...target.env, COMPOSE_FILE: files.join('\n'), COMPOSE_PATH_SEPARATOR: '\n' }
  return loadView({ ...target, env }, true)
}

export async function loadViewAs(target: Target, raw: boolean, lenient = false): Promise<ViewResult> {
  const result = await loadModel(target, { allProfiles: true, raw, lenient })
  if (!result.model) return { complaint: result.complaint }
  const services = Object.entries(result.model.services)
  return {
    project: result.model.name,
    services: new Map(services.map(([name, service]) => [name, withArgsByName(service)])),
    raw,
  }
}

/** Compose leaves out empty args, and in a raw model may give them as a list. */
function withArgsByName(service: Service): Service {
  if (!service.build) return service
  const args: unknown = service.build.args ?? {}
  const pairs = Array.isArray(args) ? args.map((item) => String(item).split(/=(.*)/s)) : Object.entries(Object(args))
  const byName = Object.fromEntries(pairs.map(([name, value]) => [name, value == null ? null : String(value)]))
  return { ...service, build: { ...service.build, args: byName } }
}
