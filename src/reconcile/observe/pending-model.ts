import { basename, resolve } from 'node:path'
import { readEnvFiles } from '../../compose/env-file.js'
import { BASE_NAMES, composeFiles, envFiles, noComposeFileError } from '../../compose/files.js'
import { isMalformed, loadModel, modelError } from '../../compose/load.js'
import { checkCompose } from '../../compose/version.js'
import type { Artifact } from '../../site/artifacts/artifacts.js'
import type { Checkout } from '../../state/checkout.js'

/** Faults that no variable can mend. */
const INCONSISTENT = /dependency cycle|undefined (service|volume|network|secret|config)/

/** Whether a file from which Compose takes its variables, and so perhaps the project's name, is yet to be made. */
export function awaitsEnvFile(checkout: Checkout, artifacts: Artifact[]): boolean {
  return pendingEnvFiles(checkout, artifacts).length > 0
}

/** Left alone, Compose would go on to the parent folders and load some other project's file. */
export function checkComposeFileExists(checkout: Checkout, artifacts: Artifact[]): boolean {
  if (composeFiles(checkout).loaded.length > 0) return true
  const willBeMade = artifacts.some(({ fault, path }) => fault && BASE_NAMES.includes(path))
  const mayBeNamed = pendingEnvFiles(checkout, artifacts).some(
    ({ copy_from }) => !copy_from || readEnvFiles([resolve(checkout.dir, copy_from)], checkout.env).COMPOSE_FILE,
  )
  if (willBeMade || mayBeNamed) return false
  throw noComposeFileError(checkout.dir)
}

/**
 * Throws Compose's complaint unless a missing artifact explains it, in which case init only has to come first.
 * Returns the project's name as far as it can be known until then.
 */
export async function checkInitCanMend(
  checkout: Checkout,
  complaint: string,
  artifacts: Artifact[],
): Promise<string | undefined> {
  const [raw] = await Promise.all([loadModel(checkout, { raw: true }), checkCompose(checkout)])
  const names = ({ fault, file, inferred }: Artifact): boolean =>
    fault !== undefined && (inferred || complaint.includes(file) || complaint.includes(`/${basename(file)}:`))
  if (artifacts.some(names)) return raw.model?.name
  if (!awaitsEnvFile(checkout, artifacts) || INCONSISTENT.test(complaint)) throw modelError(complaint)
  if (!raw.model && isMalformed(raw.complaint)) throw modelError(raw.complaint)
  return raw.model?.name
}

function pendingEnvFiles(checkout: Checkout, artifacts: Artifact[]): Artifact[] {
  const files = envFiles(checkout)
  return artifacts.filter(({ fault, file }) => fault && files.includes(file))
}
