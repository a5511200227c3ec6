import { askOnce } from './answers/ask.js'
import { type Complaint, readComplaint } from './complaints.js'
import type { Model, Service } from './model.js'
import type { ComposeProject } from './project.js'

/** The model with the JSON that Compose printed for it, or Compose's reason for refusing. */
export type ModelResult =
  { model: Model; json: string; complaint?: undefined } | { model?: undefined; complaint: Complaint }

/** The model or, while that cannot load, as much as Compose can tell. */
export type LoadedProject = ModelResult & {
  /** Stands in for the model. It has the services of every profile. Absent when Compose cannot read the files at all. */
  outline?: Model
  /** Variables in the outline are as they were typed, so only names and paths can be trusted. */
  raw: boolean
}

export interface ModelOptions {
  /** Include the services of inactive profiles. */
  allProfiles?: boolean
  /** Accept cycles and references that lead nowhere, and keep the resources that nothing uses. */
  lenient?: boolean
  /** Leave variables as they are typed. */
  raw?: boolean
  /** Do not read the services' env files. Compose 2 refuses this, or reads them all the same. */
  skipEnvFiles?: boolean
}

/** Loads the model, and falls back on an outline. A fresh checkout often has no model until it has its env files. */
export async function loadProject(project: ComposeProject, options: ModelOptions = {}): Promise<LoadedProject> {
  const result = await readModel(project, options)
  return result.model
    ? { ...result, raw: false }
    : { ...result, ...(await readOutline(project, result.complaint, options)) }
}

/** Without a complaint, the model has loaded but its variables are blank, so the outline is the raw one. */
export async function readOutline(
  project: ComposeProject,
  complaint?: Complaint,
  { lenient }: ModelOptions = {},
): Promise<Pick<LoadedProject, 'outline' | 'raw'> & { complaint?: Complaint }> {
  if (complaint?.kind === 'malformed') return { raw: false }
  if (complaint && complaint.requiredVariables.length === 0) {
    const skipEnvFiles = complaint.missingEnvFiles.length > 0
    const { model } = await readModel(project, { allProfiles: true, lenient: true, skipEnvFiles })
    if (model) return { outline: model, raw: false }
  }
  const raw = await readModel(project, { raw: true, lenient })
  // Broken YAML is the deeper cause. A raw load also fails for variables in unusual places, which is no fault.
  if (raw.complaint?.kind === 'malformed') return { raw: true, complaint: raw.complaint }
  return { outline: raw.model, raw: true }
}

/** One answer of `docker compose config`, with no fallback. */
export async function readModel(project: ComposeProject, options: ModelOptions = {}): Promise<ModelResult> {
  const { ok, stdout, stderr } = await askOnce({ target: project, project, words: configWords(options) })
  if (!ok) return { complaint: readComplaint(stderr) }
  // Compose prints each "$" doubled, so that its output can be read back.
  const parsed = JSON.parse(options.raw ? stdout : stdout.replaceAll('$$', () => '$')) as Model
  const services = parsed.services ?? {}
  return { model: { ...parsed, services: options.raw ? withMaps(services) : services }, json: stdout }
}

function configWords({ allProfiles, lenient, raw, skipEnvFiles }: ModelOptions): string[] {
  return [
    ...(allProfiles ? ['--profile', '*'] : []),
    ...(lenient ? ['--all-resources', 'config', '--no-consistency'] : ['config']),
    ...['--format', 'json'],
    ...(raw ? ['--no-interpolate'] : []),
    ...(skipEnvFiles ? ['--no-env-resolution'] : []),
  ]
}

/** A raw model leaves an environment and build args in the form in which they were typed. */
function withMaps(services: Record<string, Service>): Record<string, Service> {
  const asMap = (typed: object = {}): Record<string, string | null> => {
    const pairs = Array.isArray(typed) ? typed.map((item) => String(item).split(/=(.*)/s)) : Object.entries(typed ?? {})
    return Object.fromEntries(pairs.map(([name, value]) => [name, value == null ? null : String(value)]))
  }
  const converted = Object.entries(services).map(([name, { environment, build, ...rest }]) => [
    name,
    { ...rest, environment: asMap(environment), ...(build && { build: { ...build, args: asMap(build.args) } }) },
  ])
  return Object.fromEntries(converted)
}
