import { readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { BASE_NAMES, fileList, findOverride } from '../compose/files.js'
import { statIfPresent } from '../lib/files.js'
import type { Checkout } from '../state/checkout.js'
import { SITE_FILE } from '../state/files.js'

/** Gives Compose the `compose_files` of sitectl.yaml. A list from the shell or a context wins. */
export function withListedFiles(checkout: Checkout, files: string[] | undefined): Checkout {
  if (!files || checkout.env.COMPOSE_FILE) return checkout
  const first = resolve(checkout.dir, files[0] ?? '')
  // Plain Compose, run in that file's folder, would load the override file beside it.
  const beside = BASE_NAMES.includes(basename(first)) ? findOverride(dirname(first)) : undefined
  return { ...checkout, env: { ...checkout.env, ...fileList(checkout.dir, [...files, ...(beside ? [beside] : [])]) } }
}

/** The same for a command that does without the definition. It loads a YAML parser only if there is a list to read. */
export async function withSiteFiles(checkout: Checkout): Promise<Checkout> {
  const file = join(checkout.dir, SITE_FILE)
  if (!statIfPresent(file)?.isFile() || !readFileSync(file).includes('compose_files')) return checkout
  const [{ readYaml }, { siteFileSchema }] = await Promise.all([
    import('../lib/yaml-file.js'),
    import('../plugins/schema.js'),
  ])
  return withListedFiles(checkout, readYaml(file, siteFileSchema)?.compose_files)
}
