import { join } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { readYaml } from '../lib/yaml-file.js'
import type { Checkout } from '../state/checkout.js'
import { SITE_FILE } from '../state/files.js'
import { bundledCandidates, executableCandidates, installedCandidates } from './candidates.js'
import { folderCandidate, isFolderReference } from './find.js'
import { type Candidate, likelyName, loadPlugin, type Plugin } from './plugin.js'
import { siteFileSchema } from './schema.js'

export interface BrokenPlugin extends Candidate {
  name: string
  error: SitectlError
}

export type ListedPlugin = (Plugin & { error?: undefined }) | BrokenPlugin

/** Every plugin of every source, in the order of look-up. A broken one is listed with its error. */
export function listPlugins(checkout?: Checkout): Promise<ListedPlugin[]> {
  return loadEach([
    ...checkoutCandidates(checkout),
    ...installedCandidates(),
    ...bundledCandidates(),
    ...executableCandidates(),
  ])
}

export function loadEach(candidates: Candidate[]): Promise<ListedPlugin[]> {
  return Promise.all(
    candidates.map((candidate) =>
      loadPlugin(candidate).catch((error: unknown) => {
        if (error instanceof SitectlError) return { ...candidate, name: likelyName(candidate), error }
        throw error
      }),
    ),
  )
}

function checkoutCandidates(checkout: Checkout | undefined): Candidate[] {
  if (!checkout) return []
  try {
    const reference = readYaml(join(checkout.dir, SITE_FILE), siteFileSchema)?.plugin ?? checkout.context?.plugin
    return reference && isFolderReference(reference) ? [folderCandidate(reference, checkout.dir)] : []
  } catch (error) {
    // A broken sitectl.yaml names no plugin, and is for the commands that use it to report.
    if (error instanceof SitectlError) return []
    throw error
  }
}
