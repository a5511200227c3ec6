import { type Complaint, complaintError } from '../../compose/complaints.js'
import { noComposeFileError } from '../../compose/files.js'
import { loadProject, readModel } from '../../compose/load.js'
import type { Model, Service } from '../../compose/model.js'
import { openProject, withFiles } from '../../compose/project.js'
import type { Target } from '../../docker/cli.js'

/** The services of all profiles, as Compose merges them. */
export interface View {
  project: string
  services: Map<string, Service>
  /** Variables are as they were typed, because the project cannot be loaded until it has its env files. */
  raw: boolean
}

export type ViewResult = View | { services?: undefined; complaint: Complaint }

export async function requireView(target: Target): Promise<View> {
  const view = await loadView(target)
  if (view.services) return view
  throw complaintError(view.complaint)
}

export async function loadView(target: Target, lenient = false): Promise<ViewResult> {
  const project = openProject(target)
  if (project.files.loaded.length === 0) throw noComposeFileError(target.dir)
  const { model, complaint, outline, raw } = await loadProject(project, { allProfiles: true, lenient })
  if (model) return viewOf(model, false)
  return outline && complaint.kind === 'needs-values' ? viewOf(outline, raw) : { complaint }
}

/** Loads a view that can be compared with `earlier`: if its variables were as typed, so are these. */
export async function loadViewLike(target: Target, earlier: View): Promise<ViewResult> {
  if (!earlier.raw) return loadView(target)
  const { model, complaint } = await readModel(openProject(target), { raw: true })
  return model ? viewOf(model, true) : { complaint }
}

/** The project as it would be without the override file, which may be what completes a service. */
export async function loadDefaultView(target: Target): Promise<ViewResult> {
  const project = openProject(target)
  const files = project.files.loaded.filter((file) => file !== project.files.override)
  if (files.length === 0) return { project: '', services: new Map(), raw: false }
  return loadView(withFiles(project, files), true)
}

function viewOf({ name, services }: Model, raw: boolean): View {
  // Compose leaves out empty args.
  const withArgs = (service: Service) =>
    service.build ? { ...service, build: { args: {}, ...service.build } } : service
  return { project: name, services: new Map(Object.entries(services).map(([key, each]) => [key, withArgs(each)])), raw }
}
