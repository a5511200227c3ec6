import type { Complaint } from '../compose/complaints.js'
import { readModel, readOutline } from '../compose/load.js'
import { activePart, type Model } from '../compose/model.js'
import { type ComposeProject, openProject } from '../compose/project.js'
import { checkCompose } from '../compose/version.js'
import type { Artifact } from '../site/artifacts/kind.js'
import { observeDeclaredArtifacts, observeInferredArtifacts } from '../site/artifacts/observe.js'
import { awaitsEnvFile, checkComposeFileExists, initCanFix, withExamples } from '../site/artifacts/pending.js'
import { refreshOwnValues } from '../site/identity/identify.js'
import type { Site } from '../site/site.js'
import { type Preview, previewProject } from './preview.js'

const UNRESOLVED = 'Init has yet to make a file that Compose needs, so the model lacks some values.'
const UNREADABLE = 'The Compose files cannot be read until init has run.'

/** What the Compose files declare, as far as that can be known without a daemon and before init has run. */
export interface Declared {
  /** With examples in the place of env files that init will copy. */
  project: ComposeProject
  /** The active services. Absent when Compose cannot read the files at all. */
  model: Model | undefined
  /** The services of every profile, and unused resources too, if that was asked for. */
  whole: Model | undefined
  /** Why Compose rejects the project, unless init will fix it. */
  complaint: Complaint | undefined
  notes: string[]
}

export interface Previewed extends Declared {
  preview: Preview
}

export async function readDeclared(site: Site, { whole = false } = {}): Promise<Declared> {
  await refreshOwnValues(site.checkout)
  const declared = artifactsOf(site)
  return read(site, withExamples(openProject(site.checkout), declared).project, declared, whole)
}

/** Costs more calls of Compose, but also reads the examples of the services' env files and of the override file. */
export async function readPreviewed(site: Site): Promise<Previewed> {
  const declared = artifactsOf(site)
  const preview = await previewProject(openProject(site.checkout), declared)
  return { ...(await read(site, preview.project, declared, true)), preview }
}

function artifactsOf({ checkout, definition }: Site): Artifact[] {
  return observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
}

async function read(site: Site, project: ComposeProject, declared: Artifact[], wantsWhole: boolean): Promise<Declared> {
  const { copies } = withExamples(openProject(site.checkout), declared)
  const notes = copies.map(({ path, copy_from }) => `${path} does not exist yet, so ${copy_from} is read in its place.`)
  const nothing = { project, model: undefined, whole: undefined, complaint: undefined, notes }
  if (!checkComposeFileExists(project, declared)) return { ...nothing, notes: [...notes, UNREADABLE] }

  // Until init has made the env file, a model that does load has blanks for its variables.
  const blank = awaitsEnvFile(project, declared)
  const [active, all] = await Promise.all([
    readModel(project),
    wantsWhole && !blank ? readModel(project, { allProfiles: true, lenient: true }) : undefined,
  ])
  if (!blank && active.model && !all?.complaint) return { ...nothing, model: active.model, whole: all?.model }

  const fallback = all?.model
    ? { outline: all.model, complaint: undefined }
    : await readOutline(project, blank ? undefined : (active.complaint ?? all?.complaint))
  const complaint = active.complaint && (fallback.complaint ?? active.complaint)
  if (complaint) await checkCompose(project)
  // An inferred file is only ever made by an init command.
  const infers = (!site.definition.init_artifacts || site.alsoInfersArtifacts) && site.definition.docker_compose_init
  const artifacts = infers ? observeInferredArtifacts(project.dir, active) : declared
  const fixable = complaint && initCanFix(project, complaint, artifacts)
  const whole = fallback.outline
  return {
    project,
    model: (blank ? undefined : active.model) ?? (whole && activePart(whole, project.profiles)),
    whole,
    complaint: fixable ? undefined : complaint,
    notes: blank || fixable ? [...notes, whole ? UNRESOLVED : UNREADABLE] : notes,
  }
}
