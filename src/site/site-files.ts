import { readFileSync } from 'node:fs'
import { openProject } from '../compose/project.js'
import type { Container } from '../docker/containers.js'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { checkoutAt } from '../state/checkout.js'
import { isGone } from '../state/folder-id.js'
import type { SiteEntry } from '../state/known-sites.js'
import { type Identity, identify } from './identity/identify.js'
import { loadSite } from './site.js'

/**
 * Asks Compose about a known site, but only if the files that its containers came from may use this key. Asking takes
 * too long to do for every site. A site whose files do not load gives `undefined` too.
 */
export async function identifyIfUsing(
  key: string,
  { dir, context, record }: SiteEntry,
  containers: Container[],
  signal?: AbortSignal,
): Promise<Identity | undefined> {
  const mayUse = new RegExp(`\\b(${key}|include|extends)["']?\\s*:`)
  try {
    const files = unique(containers.flatMap(({ configFiles }) => configFiles))
    const texts = files.map((file) => unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? '')
    if (record?.displaced || !texts.some((text) => mayUse.test(text)) || isGone(dir)) return undefined
    const { checkout } = await loadSite({ ...checkoutAt(dir, context), signal })
    const { identity } = await identify(openProject(checkout), { provisional: false, preview: true })
    return identity.loaded?.model && identity
  } catch (error) {
    if (error instanceof SitectlError && !signal?.aborted) return undefined
    throw error
  }
}
