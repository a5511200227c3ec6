import { existsSync } from 'node:fs'
import { isAbsolute, join, relative } from 'node:path'
import { folderName } from '../../compose/project.js'
import { isWithin, realPathIfReachable } from '../../lib/files.js'
import { freeName } from '../../lib/free-name.js'
import type { Run } from '../../reconcile/run.js'
import { type Checkout, checkoutAt } from '../../state/checkout.js'
import { editContext } from '../../state/context-edit.js'
import type { Context, SavedConfig } from '../../state/context-schema.js'
import { updateConfig, withContext } from '../../state/context-store.js'
import { readConfig } from '../../state/contexts.js'
import { SITE_FILE } from '../../state/files.js'
import type { Place } from './folder.js'

/** Opens the copy's folder. What the source has from its context, the copy gets from a context of its own. */
export async function openCopy({ site, reporter }: Run, place: Place): Promise<Checkout> {
  const { context: inherited, dir: from, signal } = site.checkout
  const local = (path: string): string => (isAbsolute(path) && isWithin(from, path) ? relative(from, path) : path)
  const changes = {
    plugin: existsSync(join(place.dir, SITE_FILE)) ? undefined : inherited?.plugin,
    'compose-file': inherited?.['compose-file']?.map(local),
    'env-file': inherited?.['env-file']?.map(local),
  }
  if (!(await findCopy(place)).context && Object.values(changes).some((value) => value?.length)) {
    const saved = await updateConfig((config) =>
      withContext(
        config,
        editContext(contextNameFor(config, place.root), undefined, { ...changes, 'project-dir': place.dir }),
      ),
    )
    reporter.note(`Saved the context ${contextOf(saved, place.dir)?.name} for the copy.`)
  }
  if (process.env.COMPOSE_PROJECT_NAME)
    reporter.warn('COMPOSE_PROJECT_NAME in this shell names the source. Unset it before you work in the copy.')
  return { ...(await findCopy(place)), signal }
}

/** The copy's folder, with the context that it has already. */
export async function findCopy({ dir }: Place): Promise<Checkout> {
  const checkout = checkoutAt(dir, contextOf(await readConfig(), dir))
  // A name in the shell is the source's.
  const { COMPOSE_PROJECT_NAME, ...env } = checkout.env
  return checkout.context?.['compose-project-name'] ? checkout : { ...checkout, env }
}

function contextOf({ contexts }: SavedConfig, dir: string): Context | undefined {
  return contexts.find((each) => each.type === 'local' && realPathIfReachable(each['project-dir']) === dir)
}

function contextNameFor({ contexts }: SavedConfig, root: string): string {
  return freeName(folderName(root) || 'copy', (name) => contexts.some((each) => each.name === name))
}
