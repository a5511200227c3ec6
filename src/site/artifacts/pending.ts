import { resolve } from 'node:path'
import { type Complaint, mentionsFile } from '../../compose/complaints.js'
import { readEnvFiles } from '../../compose/env-file.js'
import { BASE_NAMES, noComposeFileError } from '../../compose/files.js'
import { type ComposeProject, withEnvFiles } from '../../compose/project.js'
import { statIfPresent } from '../../lib/files.js'
import type { Artifact } from './kind.js'

// What the artifacts that init is yet to make mean for the model.

/** Whether a file from which Compose takes its variables, and so perhaps the project's name, is yet to be made. */
export function awaitsEnvFile(project: ComposeProject, artifacts: Artifact[]): boolean {
  return pendingEnvFiles(project, artifacts).length > 0
}

/** Left alone, Compose would go on to the parent folders and load some other project's file. */
export function checkComposeFileExists(project: ComposeProject, artifacts: Artifact[]): boolean {
  if (project.files.loaded.length > 0) return true
  const willBeMade = artifacts.some(({ fault, path }) => fault && BASE_NAMES.includes(path))
  const mayBeNamed = pendingEnvFiles(project, artifacts).some(({ copy_from, generate }) =>
    copy_from ? readEnvFiles([resolve(project.dir, copy_from)], project.env).COMPOSE_FILE : !generate,
  )
  if (willBeMade || mayBeNamed) return false
  throw noComposeFileError(project.dir)
}

/** Whether a missing artifact or key explains Compose's complaint, so that init only has to come first. */
export function initCanFix(project: ComposeProject, complaint: Complaint, artifacts: Artifact[]): boolean {
  if (artifacts.some(({ fault, file, inferred }) => fault && (inferred || mentionsFile(complaint, file)))) return true
  const awaitsValues = awaitsEnvFile(project, artifacts) || artifacts.some(({ update }) => update?.kind === 'keys')
  return awaitsValues && complaint.kind !== 'inconsistent' && complaint.kind !== 'malformed'
}

function pendingEnvFiles({ envFiles }: ComposeProject, artifacts: Artifact[]): Artifact[] {
  return artifacts.filter(({ fault, file }) => fault && envFiles.includes(file))
}

/** The project as it will be once init has copied its env files, and those copies. */
export function withExamples(
  project: ComposeProject,
  artifacts: Artifact[],
): { project: ComposeProject; copies: Artifact[] } {
  const { dir, envFiles } = project
  const copies = pendingEnvFiles(project, artifacts).filter(
    ({ copy_from }) => copy_from && statIfPresent(resolve(dir, copy_from))?.isFile(),
  )
  // Compose refuses a listed file that is missing, though it does without one that it only looks for.
  const used = envFiles.filter((file) => statIfPresent(file) || artifacts.some((each) => each.file === file))
  const files = used.map((file) => resolve(dir, copies.find((copy) => copy.file === file)?.copy_from ?? file))
  return { project: copies.length > 0 ? withEnvFiles(project, files) : project, copies }
}
